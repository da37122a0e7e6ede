"""From Telegram's updates to commands."""
