"""What people decide, on both stores, and all that it must outlast."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from elasticsearch import Elasticsearch

from monitor.desk.asked import stories_for
from monitor.desk.backup import Line, read_backup, restore, write_backup
from monitor.desk.deciding import ConflictError, Decider, NotFoundError, find_story
from monitor.desk.own_checks import LIBRARY, due
from monitor.errors import StopError
from monitor.pipeline.sink import write_batch
from monitor.stores import migrations
from monitor.stores.query import Query
from monitor.stores.sqlite import SqliteStore
from monitor.stories.board import Board
from monitor.stories.listing import EVERY
from monitor.stories.topics import Topic, all_topics, save_topic
from tests.support import desk, stores
from tests.support.stores import batch, deletion, matching, write
from tests.support.stories import FERRY, LEMON, RESERVOIR, by, crowd, hour, organise, stories

opener, store = stores.opener, stores.store
SOLD = [by(f"a{n}", n, text, n) for n, text in enumerate(RESERVOIR, 1)]
CURED, FARES = by("b", 11, LEMON[0]), by("c", 21, FERRY)


def every(store, words=""):
    organise(store)
    return stories_for(store, Query(words), wanted=EVERY).top("priority", 50)


def one(store, words):
    (story,) = every(store, words)
    return story


@pytest.fixture
def ana(store):
    write(store, *SOLD, CURED, FARES)
    organise(store)
    return Decider(store, "Ana")


def test_a_dismissed_story_is_not_counted(store, ana):
    queries = Query(), Query("ferry"), Query("nowhere")
    every, _, _ = (stories_for(store, query).count() for query in queries)
    ana.set_status(one(store, "ferry").id, "dismiss")
    assert [stories_for(store, query).count() for query in queries] == [every - 1, 0, 0]


def test_a_dismissed_story_stays_away_until_it_grows_sharply(store, ana):
    ana.set_status(one(store, "ferry").id, "dismiss", text="Trivial")
    write(store, *crowd(FERRY, 100, 9))
    assert stories(store, "ferry") == []
    write(store, *crowd(FERRY, 200, 1))
    (back,) = stories(store, "ferry")
    assert (back.status, back.reason) == ("new", "Dismissed, but has grown from 1 to 11 accounts")
    ana.set_status(back.id, "dismiss")
    assert stories(store, "ferry") == []


def test_of_two_who_take_a_story_at_once_one_is_told(store, ana, opener, name):
    story, start = one(store, "ferry").id, Barrier(2)

    def take(who):
        with opener(name) as own:
            first = [Board(own)]
            start.wait()
            decider = Decider(own, who, lambda: first.pop() if first else Board(own))
            try:
                return decider.set_status(story, "take").assignee
            except ConflictError as error:
                return str(error)

    with ThreadPoolExecutor(2) as pool:
        winner, told = sorted(pool.map(take, ["Bo", "Cy"]), key=len)
    assert (one(store, "ferry").assignee, told) == (winner, f"{winner} has this story already")
    with pytest.raises(ConflictError):
        ana.set_status(story, "dismiss", version="0")


def test_undoing_goes_back_one_step_and_erases_a_note(store, ana):
    story = one(store, "ferry").id
    taken, note = ana.set_status(story, "take", assignee="Bo"), ana.note(story, "Ring the docks")
    checked = ana.set_status(story, "check", link="https://desk.example/1")
    with pytest.raises(ConflictError, match="undo that first"):
        ana.undo(taken.id)
    ana.undo(checked.id)
    assert (one(store, "ferry").status, one(store, "ferry").assignee) == ("taken", "Bo")
    ana.undo(note.id)
    assert "docks" not in repr(store.decisions.after(0))
    with pytest.raises(ConflictError, match="Ana has undone that"):
        ana.undo(note.id)
    with pytest.raises(NotFoundError):
        ana.undo("abcdef")


def test_a_merge_keeps_the_work_on_both_and_can_be_undone(store, ana):
    ferry, lemon = one(store, "ferry").id, one(store, "lemon").id
    ana.set_status(ferry, "take")
    ana.set_status(lemon, "dismiss")
    merge = ana.merge(ferry, lemon)
    for rebuild in (False, True):
        organise(store, rebuild=rebuild)
        both = one(store, "ferry lemon")
        assert (both.id, both.posts, both.status) == (lemon, 2, "taken")
        assert find_story(store, Board(store), ferry).id == lemon
    ana.undo(merge.id)
    assert (one(store, "ferry").id, one(store, "ferry").status) == (ferry, "taken")
    assert (one(store, "lemon").posts, one(store, "lemon").status) == (1, "dismissed")


@pytest.mark.parametrize("post", [SOLD[0], SOLD[2]], ids=["the first", "a later one"])
def test_a_post_that_is_taken_out_stays_out_until_that_is_undone(store, ana, post):
    story = one(store, "reservoir").id
    ana.set_status(story, "take")
    parting = ana.take_out(story, post.key)
    organise(store)
    write(store, by("late", 9, RESERVOIR[1], 9))
    for rebuild in (False, True):
        organise(store, rebuild=rebuild)
        found = sorted((each.posts, each.status) for each in every(store, "reservoir"))
        assert found == [(1, "new"), (3, "taken")]
    ana.undo(parting.id)
    assert (one(store, "reservoir").posts, one(store, "reservoir").id) == (4, story)
    with pytest.raises(ConflictError, match="only post"):
        ana.take_out(one(store, "ferry").id, FARES.key)


def test_a_rejected_match_is_gone_from_the_story_and_its_filters(store):
    found = batch(CURED)
    write_batch(store, found, matching(found, {CURED.text: (desk.MATCH,)}))
    store.refresh()
    ana = Decider(store, "Ana")
    rejection = ana.judge_match(one(store, "lemon").id, "desk", "7", confirm=False)
    assert stories_for(store, Query()).top("priority", 1)[0].matches == ()  # before the organiser
    for rebuild in (False, True):
        organise(store, rebuild=rebuild)
        assert (len(stories(store, checked=True)), len(stories(store, checked=False))) == (0, 1)
    ana.undo(rejection.id)
    assert [each.matches for each in stories(store, checked=True)] == [(desk.MATCH,)]


def replay_with_another_model(store):
    """It ends each claim a word sooner, so that every claim has a new id."""
    reworded = batch(*SOLD, CURED, FARES, year=2021)
    for text in reworded.findings:
        shorter = text.rpartition(" ")[0]
        reworded.findings[text] = batch(by("x", 0, shorter)).findings[shorter]
    write_batch(store, reworded)
    store.refresh()


def test_corrections_and_notes_outlast_another_model_and_prune(store, ana):
    ana.take_out(one(store, "reservoir").id, SOLD[2].key)
    ana.note(ferry := one(store, "ferry").id, "Ring the docks")
    ana.merge(ferry, one(store, "lemon").id)

    def assert_kept():
        assert sorted(each.posts for each in every(store, "reservoir")) == [1, 2]
        history = Board(store).history(one(store, "ferry lemon").id)
        assert [each.text for each in history] == ["Ring the docks", None]

    assert_kept()
    replay_with_another_model(store)
    assert_kept()
    organise(store, rebuild=True)
    assert_kept()
    store.prune(hour(99))
    assert every(store) == []
    write(store, *SOLD, CURED, FARES)
    assert_kept()


def test_decisions_outlast_a_restart_another_model_a_rebuild_and_prune(store, ana, opener, name):
    ana.set_status(sold := one(store, "reservoir").id, "take")
    ana.set_status(one(store, "ferry").id, "dismiss")
    log = store.decisions.after(0)

    def assert_kept(store):
        statuses = [one(store, word).status for word in ("reservoir", "ferry", "lemon")]
        assert statuses == ["taken", "dismissed", "new"]
        assert find_story(store, Board(store), sold).id == one(store, "reservoir").id
        assert store.decisions.after(0) == log

    with opener(name) as again:
        assert_kept(again)
    replay_with_another_model(store)
    assert one(store, "ferry").text != FERRY
    assert_kept(store)
    write(store, deletion("1"))  # the post that gave the story its id
    organise(store, rebuild=True)
    assert one(store, "reservoir").id != sold
    assert_kept(store)
    store.prune(hour(99))
    assert every(store) == []
    assert store.decisions.after(0) == log
    write(store, *SOLD, CURED, FARES)
    assert_kept(store)


def test_a_decision_does_not_pass_to_another_claim_of_its_post(store):
    both = by("a", 1, f"{LEMON[0]}|{FERRY}")
    write(store, both)
    Decider(store, "Ana").set_status(one(store, "ferry").id, "dismiss")
    write(store, both, year=2021, most=1)
    assert [each.status for each in every(store)] == ["new"]


@pytest.fixture(params=["sqlite", pytest.param("elasticsearch", marks=pytest.mark.servers)])
def open_own(request, tmp_path, name):
    """A store that no other test shares, so that its format may change."""
    if request.param == "sqlite":
        yield lambda: closing(SqliteStore(tmp_path / name, create=True))
        return
    url = request.getfixturevalue("elasticsearch")
    yield lambda: closing(stores.elastic(url, name))
    with Elasticsearch(url) as client:
        client.indices.delete(index=list(client.indices.get(index=f"{name}-*")))


def test_decisions_outlast_an_upgrade(open_own, monkeypatch):
    with open_own() as store:
        write(store, FARES)
        Decider(store, "Ana").set_status(one(store, "ferry").id, "take")
    step = migrations.Step(change_row=lambda row, _: row, rebuilds_claims=True)
    monkeypatch.setitem(migrations.STEPS, migrations.current_format() + 1, step)
    with open_own() as upgraded:
        assert one(upgraded, "ferry").assignee == "Ana"


def test_an_export_holds_no_posts_words_and_restores_everything(store, ana, tmp_path):
    sold, ferry = one(store, "reservoir"), one(store, "ferry").id
    ana.set_status(sold.id, "check", text=sold.text, link="https://desk.example/1")
    ana.take_out(sold.id, SOLD[1].key)
    ana.undo(ana.set_status(ferry, "dismiss").id)
    ana.merge(ferry, one(store, "lemon").id)
    save_topic(store.stories, Topic(name="water", words=("tap",)))
    file = io.BytesIO()
    assert write_backup(file, store) == 5
    assert not any(word in file.getvalue().lower() for word in (b"eastmoor", b"ferry", b"lemon"))
    with closing(SqliteStore(tmp_path / "other.db", create=True)) as other:
        lines = read_backup("export", file.getvalue().decode().encode("utf-16"))
        assert (restore(other, lines), restore(other, lines)) == (5, 0)
        write(other, *SOLD, CURED, FARES)
        assert every(other) == every(store)
        assert all_topics(other.stories) == all_topics(store.stories)


def test_an_import_erases_a_note_that_has_been_undone_since_the_last(store, ana, tmp_path):
    note = ana.note(one(store, "ferry").id, "Ring the docks")
    with closing(SqliteStore(tmp_path / "other.db", create=True)) as other:
        restore(other, [Line(decision=note)])
        restore(other, [Line(decision=ana.undo(note.id))])
        assert other.decisions.after(0) == store.decisions.after(0)
        assert "docks" not in repr(other.decisions.after(0))


def test_the_library_entry_of_a_checked_story_never_quotes_a_deleted_post(store, ana):
    story = one(store, "reservoir")
    checked = ana.set_status(story.id, "check", verdict="False")
    (entry,), _ = due(store)
    assert (entry.claim, entry.library, entry.verdict) == (story.text, LIBRARY, "False")
    write(store, deletion(story.post_id))
    (entry,), _ = due(store)
    assert entry.claim in set(RESERVOIR) - {story.text}
    ana.undo(checked.id)
    assert due(store) == ([], [])


def test_the_commands_show_decisions_and_copy_them(tmp_path):
    db, other = (desk.newsroom(tmp_path / name) for name in ("one.db", "other.db"))
    with closing(SqliteStore(db, create=False)) as store:
        Decider(store, "Ana").set_status(one(store, "lemon").id, "take")
        Decider(store, "Ana").set_status(one(store, "rents").id, "dismiss")
    out = tmp_path / "decisions.jsonl"
    runner, app = desk.CliRunner(), desk.app
    runner.invoke(app, ["decisions", "export", "--db", str(db), "--out", str(out)])
    done = runner.invoke(app, ["decisions", "import", str(out), "--db", str(other)])
    assert done.stdout == "Added 2 decisions\n"
    for command in (["stories"], ["report", "--out", "-"]):
        shown = desk.run(command[0], other, *command[1:]).stdout
        assert "Taken by Ana" in shown
        assert "Rents" not in shown
    dismissed = desk.run("stories", other, "--status", "dismissed", "--json").stdout
    assert json.loads(dismissed)["text"] == desk.RENTS
    assert "have been dismissed" in desk.run("stories", other, "rents").stderr


def test_a_damaged_export_names_its_line():
    with pytest.raises(StopError, match=r'x, line 2: expected "decision" or "topic"'):
        read_backup("x", b'{"topic": {"name": "a"}}\n{"text": "a post"}')
