"""A model behind HTTP: retries, replicas, outages, and a watch on its weights."""

import asyncio
import os
import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from engines.backend import Clip, Completion, Request
from engines.calls import Sampling
from engines.faults import Fault, Kind
from engines.fitting import Fitter
from engines.hangs import ENOUGH_ANSWERS, FEWEST, Hangs
from engines.replica import Card, Replica
from engines.schema import ModelSection
from engines.shared_tasks import SharedTasks
from engines.wire import Endpoint
from visits.errors import InputError, RunError, SetUpError, Unscored
from visits.schema import nearest

ATTEMPTS = 14
"""Where a fifth of all calls fail, one request in six thousand million fails this often."""
SUSPICIOUS = 3
"""Faults in a row after which the server itself is in doubt."""
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 5.0
CARD_SECONDS = 15.0

PROBE = Request([{"role": "user", "content": "Say OK."}], Sampling(temperature=1.0, max_tokens=16))


class ServedModel:
    def __init__(
        self,
        alias: str,
        section: ModelSection,
        endpoints: Sequence[Endpoint],
        notify: Callable[[str], None],
        probe: Request | Clip = PROBE,
        key: str | None = None,
    ) -> None:
        self._alias, self._section, self._notify = alias, section, notify
        self._harmless = probe
        key = key or self._read_key()
        self._replicas = [Replica(section, endpoint, key) for endpoint in endpoints]
        self.slots = sum(endpoint.slots for endpoint in endpoints)
        self._card = Card({})
        self._checks: SharedTasks[None] = SharedTasks()
        self._recoveries: dict[Replica, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()
        self._hangs, self._fitter = Hangs(), Fitter(self._send, PROBE, section.context)
        self._down_since = 0.0
        self._fatal: RunError | None = None

    def _read_key(self) -> str | None:
        variable = self._section.api_key_env
        if variable is None:
            return None
        key = os.environ.get(variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise RunError(f"model {self._alias}: set the variable {variable} to its key")
        return key

    async def open(self) -> object:
        away: dict[Replica, Fault] = {}
        for replica in self._replicas:
            try:
                await self._reach(replica)
            except Fault as fault:
                away[replica] = fault
                if fault.kind is Kind.FATAL or len(away) == len(self._replicas):
                    raise self._stop(replica, f"cannot be reached ({fault})") from None
        self._card, *others = (replica.card for replica in self._replicas if replica not in away)
        if any(card != self._card for card in others):
            raise InputError(f"model {self._alias}: its replicas do not serve the same weights")
        for replica, cause in away.items():
            replica.card = self._card  # Its own is checked against this before it takes any work.
            self._mark_down(replica, cause)
        return self._card.name or self._section.model, self._card.weights

    async def _reach(self, replica: Replica) -> None:
        card = await self._read_card(replica)
        if card.listed is not None and card.name is None:
            # Only a call tells a wrong name from one that the server takes without listing it.
            try:
                await self._probe(replica)
            except RunError as error:
                hint = f"; {nearest(self._section.name, card.listed)}" if card.listed else ""
                raise RunError(f"{error}{hint}") from None
            await self._read_card(replica)  # `transformers serve` lists a model once it is used

    async def _read_card(self, replica: Replica) -> Card:
        began = time.monotonic()
        for faults in range(1, ATTEMPTS):
            try:
                card = replica.card = await replica.read_card()
                break
            except Fault as fault:
                late = time.monotonic() - began > (LONGEST_PAUSE if fault.kind is Kind.LOST else 30)
                if fault.kind is Kind.FATAL or late or faults == 2 * SUSPICIOUS:
                    raise
                await self._pause(faults, fault)
        replica.card_read_at = time.monotonic()
        return card

    async def close(self) -> None:
        for task in self._recoveries.values():
            task.cancel()
        await asyncio.gather(*self._recoveries.values(), return_exceptions=True)
        await self._checks.close()

    async def complete(self, request: Request) -> Completion | Unscored:
        return await self._fitter.complete(request, self._card.weights.get("max_model_len"))

    async def transcribe(self, clip: Clip) -> Completion | Unscored:
        reply = await self._send(clip)
        if isinstance(reply, Fault):
            return Unscored(f"the server takes no clip of this size ({reply})")
        return reply

    async def _send(self, request: Request | Clip) -> Completion | Unscored | Fault:
        """Retry until the request is answered, is to blame, or overflows the context."""
        faults = strikes = time_outs = 0
        began = time.monotonic()
        while True:
            replica = await self._choose()
            try:
                async with replica.endpoint.slot() as exchange:
                    if replica.card_is_older(CARD_SECONDS) and not replica.down:
                        with suppress(Fault):  # the attempt will meet the same fault
                            await self._check_weights(replica)
                    if replica.down or self._fatal:
                        continue
                    before = replica.answers
                    reply = await replica.attempt(request, exchange)
                self._hangs.strays += time_outs
                await self._vouch_for_reply(replica)
                return reply
            except Fault as caught:
                fault = caught
            if fault.kind is Kind.OVERFLOW:
                return fault
            if fault.kind is Kind.FATAL:
                raise self._stop(replica, f"refuses calls ({fault})")
            if fault.kind is Kind.REFUSED:
                if not replica.answers:
                    await self._examine(replica)
                return Unscored(f"the request was refused ({fault})")
            faults += 1
            answers = replica.answers
            await self._pause(faults, fault)
            hung = fault.kind is Kind.HUNG
            doubted = max(faults, replica.faults_in_a_row) >= SUSPICIOUS
            if (doubted and replica.answers == answers) or (hung and replica.answers == before):
                await self._examine(replica)
            if hung and not replica.down:
                time_outs += 1
                if await self._hangs_alone(replica, time_outs):
                    return Unscored(f"the server keeps hanging on this request alone ({fault})")
            if replica.down:
                await self._choose()
                began = time.monotonic()
            # An outage costs each request a strike or two, so one that crashes the server ends.
            strikes += fault.kind is not Kind.BUSY
            if strikes >= ATTEMPTS or (
                faults >= ATTEMPTS and time.monotonic() - began > self._section.patience
            ):
                return Unscored(f"the server keeps failing on this request alone ({fault})")

    async def _hangs_alone(self, replica: Replica, time_outs: int) -> bool:
        def answers() -> int:
            return sum(each.answers for each in self._replicas)

        async def sound_out() -> None:
            """Early in a run, short requests show how often the server hangs by chance."""
            while not self._hangs.strays and answers() < ENOUGH_ANSWERS:
                if fault := await self._probe(replica):
                    self._hangs.strays += fault.kind is Kind.HUNG
                    return

        if time_outs >= FEWEST:
            await self._checks.join("hangs", sound_out)
        return self._hangs.convict(time_outs, answers())

    async def _choose(self) -> Replica:
        """The least busy replica that is up and not in doubt. An outage is waited out here."""
        while not self._fatal:
            if up := [replica for replica in self._replicas if not replica.down]:
                return min(
                    up, key=lambda each: (each.doubts > 0, each.endpoint.load / each.endpoint.slots)
                )
            self._changed.clear()
            patience = self._section.patience
            try:
                async with asyncio.timeout(self._down_since + patience - time.monotonic()):
                    await self._changed.wait()
            except TimeoutError:
                self._fatal = RunError(
                    f"model {self._alias}: {self._section.destination} has been down for "
                    f"{patience:g} s; once it is back, run again to resume"
                )
        raise self._fatal

    async def _pause(self, faults: int, fault: Fault) -> None:
        back_off = min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(faults - 1, 20))
        asked = min(fault.retry_after, self._section.patience)
        await asyncio.sleep(max(asked, back_off * random.uniform(0.5, 1)))

    def _stop(self, replica: Replica, cause: str) -> RunError:
        kind = RunError if replica.answers else SetUpError
        self._fatal = self._fatal or kind(f"model {self._alias}: {replica.endpoint.url} {cause}")
        self._changed.set()
        return self._fatal

    async def _probe(self, replica: Replica) -> Fault | None:
        """Try a request that holds no visit's text and that any working server answers."""
        try:
            async with replica.endpoint.slot() as exchange:
                await replica.attempt(self._harmless, exchange)
        except Fault as fault:
            if fault.kind is Kind.FATAL or (fault.kind is Kind.REFUSED and not replica.answers):
                raise self._stop(replica, f"refuses calls ({fault})") from None
            return fault
        return None

    async def _examine(self, replica: Replica) -> None:
        """Find out whether the replica answers anything at all, and mark it down if not."""

        async def examine() -> None:
            answers = replica.answers
            for faults in range(1, SUSPICIOUS + 1):
                fault = await self._probe(replica)
                if fault is None or replica.answers > answers:
                    return
                if faults < SUSPICIOUS:
                    await self._pause(faults, fault)
            assert fault is not None
            self._mark_down(replica, fault)

        if not replica.down:
            replica.doubts += 1
            try:
                await self._checks.join(f"examine {replica.endpoint.url}", examine)
            finally:
                replica.doubts -= 1

    def _mark_down(self, replica: Replica, fault: Fault) -> None:
        replica.down, self._down_since = True, time.monotonic()
        self._notify(f"model {self._alias}: {replica.endpoint.url} is down ({fault}); waiting")
        self._recoveries[replica] = asyncio.create_task(self._recover(replica, fault))

    async def _recover(self, replica: Replica, fault: Fault | None) -> None:
        began, faults = time.monotonic(), 0
        with suppress(RunError):  # kept in `_fatal`, for the callers
            while fault is not None:
                faults += 1
                await self._pause(faults, fault)
                try:
                    fault = await self._probe(replica)
                    if fault is None:
                        await self._check_weights(replica)
                except Fault as caught:
                    fault = caught
            replica.down = False
            self._changed.set()
            seconds = time.monotonic() - began
            self._notify(f"model {self._alias}: {replica.endpoint.url} is back ({seconds:.0f} s)")

    async def _vouch_for_reply(self, replica: Replica) -> None:
        """Weights swapped a moment ago must not have their replies stored under the old ones.
        Replies that arrive together share one reading, and none holds a slot for it."""
        arrived, faults = time.monotonic(), 0
        while self._card.weights.get("root") and replica.card_read_at < arrived:
            try:
                await self._check_weights(replica)
            except Fault:
                if (faults := faults + 1) == SUSPICIOUS:
                    return  # It went down after answering, so the reply is the old weights'.

    async def _check_weights(self, replica: Replica) -> None:
        async def check() -> None:
            began = time.monotonic()
            if await replica.read_card() != self._card:
                raise self._stop(
                    replica,
                    "now serves other weights; restore them, or run again to search with the "
                    "new ones, whose results are kept apart",
                )
            replica.card_read_at = began

        await self._checks.join(f"weights {replica.endpoint.url}", check)
