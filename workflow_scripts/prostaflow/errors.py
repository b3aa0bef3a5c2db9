"""The one error that users are meant to see."""


class UserError(Exception):
    """Something the user can fix. Shown without a traceback, so the message names the cause and the remedy."""


class RepeatableError(UserError):
    """A failure that the same inputs and settings would only repeat. The store remembers it."""
