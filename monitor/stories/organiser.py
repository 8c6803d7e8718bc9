"""Keeps a store's stories up to date with its claims.

Elasticsearch has no transactions, so a batch is written in steps that can each be repeated:
1. a journal of the stories that will change, 2. the members, 3. those stories' rows, worked out
from their members, and 4. a mark that the batch is done. After a kill, the next organiser finishes
the journal and is given the same batch again. Claims that are members already stay where they are.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from pydantic import Field

from monitor.errors import RetryError
from monitor.records import Frozen
from monitor.stores import Store
from monitor.stores.changes import Change
from monitor.stores.stories import Member, post_part
from monitor.stories.board import Board
from monitor.stories.close_calls import CloseCalls
from monitor.stories.corrections import corrections
from monitor.stories.grouping import Grouping
from monitor.stories.lease import Lease
from monitor.stories.members import as_member, hour_of
from monitor.stories.priority import ranked
from monitor.stories.same_claim import Judge
from monitor.stories.summary import summarise
from monitor.stories.vocabulary import VOCABULARY, Vocabulary, stored_vocabulary

BATCH = 500  # posts
_STORIES_AT_ONCE = 500
_MOST_ROUNDS = 10  # of corrections, which could contradict each other after a rebuild
_JOURNAL, _CORRECTED = "journal", "corrected"


class _Journal(Frozen):
    """Without one, the stories have never been built, or are to be built again."""

    changing: frozenset[str] = frozenset()
    merged: dict[str, str] = Field(default_factory=dict)  # from the story that goes


def current_hour(store: Store) -> int:
    """That of the newest dated post, so that an old dump shows what was growing when it ended."""
    return hour_of((store.claims.newest() or datetime.now(UTC)).timestamp())


class Organiser:
    def __init__(self, store: Store, judge: Callable[[Vocabulary], Judge] = CloseCalls) -> None:
        self._store, self._tables, self._judge = store, store.stories, judge
        self._lease = Lease(self._tables)
        self._vocabulary = Vocabulary()
        self._board: Board | None = None  # as it was at the last correction

    def has_work(self) -> bool:
        """It only reads, so stories that are up to date need no right to write."""
        return (
            self._journal() != _Journal()
            or bool(self._store.changes.pending(1))
            or bool(self._store.decisions.after(self._corrected()))
            or bool(self._tables.stale(current_hour(self._store), 1))
        )

    @contextmanager
    def in_charge(self) -> Iterator[Lease]:
        """Holds the lease. Raises BusyError if another organiser does."""
        self._lease.take()
        try:
            yield self._lease
        finally:
            with suppress(RetryError):  # then it runs out by itself
                self._lease.release()

    def forget(self) -> None:
        """Have the next `catch_up` build all the stories again. Call it `in_charge`."""
        self._tables.write_notes("progress", {_JOURNAL: None, VOCABULARY: None})

    def catch_up(self, *, posts: bool = True) -> Iterator[int]:
        """Works in batches, and yields the number of posts after each. Call it `in_charge`.

        The caller may stop after any batch. Raises RetryError while the store is away.
        Without `posts`, it only makes the corrections that the desk has asked for.
        """
        if (journal := self._journal()) is None:
            self._tables.clear()
            self._store.changes.restart()
            self._note(journal := _Journal())
        self._vocabulary = stored_vocabulary(self._tables)
        if journal.changing:
            self._settle(journal)
        while posts and (changes := self._store.changes.pending(BATCH)):
            self._apply(changes)
            self._store.changes.done(changes)
            yield len(changes)
            if len(changes) < BATCH:  # beside a busy daemon there are always a few more
                break
        self._correct()
        hour = current_hour(self._store)
        while posts and (stale := self._tables.stale(hour, _STORIES_AT_ONCE)):
            self._lease.renew()
            self._tables.write_stories([ranked(story, hour) for story in stale], ())
            yield 0

    def _correct(self) -> None:
        """A merge can bring a rejected match along, so this goes on until nothing is left to do."""
        corrected = self._corrected()
        for _ in range(_MOST_ROUNDS):
            board = self._board = Board(self._store, self._board.log if self._board else ())
            is_moved = False
            for each in corrections(self._tables, board, corrected):
                self._lease.renew()
                journal = _Journal(changing=frozenset(each.changing), merged=each.merged)
                self._note(journal)
                self._tables.write_members(each.moved, ())
                self._settle(journal)
                is_moved |= bool(each.moved)
            if not is_moved:
                break
        if len(board.log) != corrected:
            self._tables.write_notes("progress", {_CORRECTED: str(len(board.log))})

    def _corrected(self) -> int:
        """How many decisions the stories agree with."""
        return int(self._tables.notes("progress", [_CORRECTED]).get(_CORRECTED, 0))

    def _apply(self, changes: list[Change]) -> None:
        posts = [post_part(change.key) for change in changes]
        old = {member.id: member for member in self._tables.members_of_posts(posts)}
        current = self._members(changes)
        new = [each for own, each in current.items() if own not in old]
        words = {m.post_key: f"{m.words} {m.context}".split() for m, _ in new}
        self._vocabulary.count(words.values())
        judge = self._judge(self._vocabulary)
        grouping = Grouping(judge, self._vocabulary, self._tables.near, self._lease.keep)
        written = grouping.place(sorted(new, key=lambda each: (each[0].time, each[0].id)))
        for own in current.keys() & old.keys():
            kept = {"story": old[own].story, "moves": old[own].moves}
            if (member := current[own][0].model_copy(update=kept)) != old[own]:
                written.append(member)
        removed = [old[own] for own in old.keys() - current.keys()]
        changing = {member.story for member in (*written, *removed)}
        changing |= {*grouping.merged, *grouping.merged.values()}
        self._lease.renew()
        if changing:
            journal = _Journal(changing=frozenset(changing), merged=grouping.merged)
            self._note(journal, **({VOCABULARY: self._vocabulary.saved()} if new else {}))
            self._tables.write_members(written, [member.id for member in removed])
            self._settle(journal)

    def _members(self, changes: list[Change]) -> dict[str, tuple[Member, str]]:
        """Each claim as a member, with its post's text, by id."""
        reposts = self._store.claims.repost_times([each.key for each in changes if each.claims])
        return {
            member.id: (member, claim.post_text)
            for change in changes
            for claim in change.claims
            for member in [as_member(claim, reposts.get(change.key, ()))]
        }

    def _settle(self, journal: _Journal) -> None:
        """Make the journal's stories agree with their members."""
        former: dict[str, set[str]] = defaultdict(set)
        if merged := journal.merged:
            for story in self._tables.get(merged):
                former[merged[story.id]] |= {story.id, *story.former_ids}
            moved = self._tables.members_of_stories(merged)
            self._tables.write_members(
                [member.model_copy(update={"story": merged[member.story]}) for member in moved], ()
            )
        # A merged story's row goes last, since it holds the ids that are still to be passed on.
        ids = sorted(journal.changing, key=lambda each: (each in merged, each))
        hour = current_hour(self._store)
        for start in range(0, len(ids), _STORIES_AT_ONCE):
            self._rewrite(ids[start : start + _STORIES_AT_ONCE], former, hour)
        self._note(_Journal())

    def _rewrite(self, ids: Collection[str], former: dict[str, set[str]], hour: int) -> None:
        members: dict[str, list[Member]] = defaultdict(list)
        for member in self._tables.members_of_stories(ids):
            members[member.story].append(self._without_rejected(member))
        for story in self._tables.get(members):
            former[story.id].update(story.former_ids)
        stories = [
            ranked(summarise(story, own, former[story], self._vocabulary), hour)
            for story, own in members.items()
        ]
        self._lease.renew()
        self._tables.write_stories(stories, set(ids) - members.keys())

    def _without_rejected(self, member: Member) -> Member:
        if not (member.matches and self._board and (case := self._board.cases.get(member.story))):
            return member
        kept = tuple(match for match in member.matches if not case.rejects(match))
        return member.model_copy(update={"matches": kept})

    def _journal(self) -> _Journal | None:
        note = self._tables.notes("progress", [_JOURNAL]).get(_JOURNAL)
        return _Journal.model_validate_json(note) if note else None

    def _note(self, journal: _Journal, **others: str) -> None:
        self._tables.write_notes("progress", {_JOURNAL: journal.model_dump_json(), **others})
