"""What each chat command and button does, for every front end."""
