"""The words that start and end no phrase."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from patmine.core.errors import OptionError, quoted
from patmine.io.reading import Reading
from patmine.io.source import decode, read_source

_ENGLISH = """
a an the this that these those some any each every either neither no all both few many much more
most less least several such other others another own same
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves
who whom whose which what when where why how whether whatever whichever whereas whereby
anyone anything everyone everything someone something nobody nothing none
am is are was were be been being have has had having do does did doing done
can cannot could may might must shall should will would
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's she's it's they're they've
they'd they'll that's there's what's let's isn't aren't wasn't weren't hasn't haven't hadn't don't
doesn't didn't can't couldn't shouldn't won't wouldn't
about above across after against along among around as at before behind below beside besides between
beyond by despite down during except for from in inside into near of off on onto out outside over
per since through throughout to toward towards under until up upon via with within
without
and but or nor so yet if unless because although though while than then thus hence therefore however
moreover furthermore not also just only even very too quite rather again already always never ever
often still here there now once etc
"""
ENGLISH = _ENGLISH.split()


def stop_list(given: Any) -> list[str]:
    """Return the words of "english", of a file, or of a collection."""
    if given is None or (isinstance(given, str) and given.lower() in ("none", "english")):
        return ENGLISH if given and given.lower() == "english" else []
    if isinstance(given, str | PathLike):
        return decode(read_source(given).content, Reading()).replace(",", " ").split()
    words = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(word, str) for word in words):
        raise OptionError(
            f'`stop_words=` takes "english", a file, a list of words or None, not {quoted(given)}.'
        )
    return sorted(words)
