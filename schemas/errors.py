"""The errors that hushfilter raises on purpose."""


class HushfilterError(Exception):
    """Something that an operator can put right. The message names the cause and never quotes an SMS."""


class RejectedError(HushfilterError):
    """A record or file made by someone else breaks the rules. An agent reports it and goes on."""
