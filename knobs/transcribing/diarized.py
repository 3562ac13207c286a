"""Gives a recogniser's phrases their speakers, from an RTTM file where the audio has none."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from knobs.kind import Context
from visits.errors import InputError, Unscored
from visits.folders import list_files
from visits.keys import content_key
from visits.listing import listed
from visits.recorded import read_rttm, with_speakers
from visits.types import Transcript, Turn, Visit

_SAME_TURN = 1.0
"""Seconds of pause within one speaker's turn."""


class Diarized:
    """An RTTM file is named for its visit or its recording, and lies in `folder` or beside it."""

    def __init__(self, folder: Path | None, may_lack: bool, context: Context) -> None:
        self._folder, self._notify_once = folder, cache(context.notify)
        self._files, self._read = cache(_rttm_files), cache(_read)
        single = [visit for visit in context.visits if len(visit.audio) == 1]
        found = {visit.id: self._read(path) for visit in single if (path := self._find(visit))}
        if folder and not (found or may_lack):
            raise InputError("holds no RTTM file named after a visit or its recording", folder)
        if folder and (missing := [v.id for v in single if v.id not in found]):
            context.notify(f"no RTTM file for {listed(missing)}")
        self.fingerprint = content_key(found)

    def _find(self, visit: Visit) -> Path | None:
        files = self._files(self._folder or visit.audio[0].parent)
        names = visit.audio[0].stem, visit.audio[0].name, visit.id
        return next(filter(None, (files.get(name.casefold()) for name in names)), None)

    def transcript(self, visit: Visit, phrases: list[Turn]) -> Transcript | Unscored:
        heard = Transcript.from_turns(phrases)
        if not phrases[0].speaker and (path := self._find(visit)):
            if isinstance(speakers := self._read(path), Unscored):
                return speakers
            if not heard.timed:
                self._notify_once(
                    "an endpoint gives no times, so RTTM files cannot label its words"
                )
                return replace(heard, speakers=tuple(speakers))
            heard = with_speakers(heard, speakers)
        turns = Transcript.from_turns(_joined(heard.timed or phrases))
        return replace(turns, speakers=heard.speakers)


def _rttm_files(folder: Path) -> dict[str, Path]:
    files = list_files(folder) if folder.is_dir() else []
    return {file.stem.casefold(): file for file in files if file.suffix.lower() == ".rttm"}


def _read(path: Path) -> list[Turn] | Unscored:
    try:
        return read_rttm(path)
    except InputError as error:
        return Unscored(str(error))


def _joined(phrases: Iterable[Turn]) -> list[Turn]:
    turns: list[Turn] = []
    for phrase in phrases:
        last = turns[-1] if turns and phrase.speaker else None
        soon = last and (phrase.start or 0) - (last.end or 0) < _SAME_TURN
        if last and soon and last.speaker == phrase.speaker:
            turns[-1] = replace(last, text=f"{last.text} {phrase.text}", end=phrase.end)
        else:
            turns.append(phrase)
    return turns
