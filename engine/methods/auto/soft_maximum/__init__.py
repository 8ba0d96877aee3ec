"""A member of `auto` that scores each instance, and a bag by a soft maximum of those scores."""
