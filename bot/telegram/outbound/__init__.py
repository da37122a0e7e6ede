"""From runs and replies to messages sent to Telegram."""
