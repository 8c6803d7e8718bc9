"""What both shipped models must do."""

import json

import pytest
from hypothesis import given, settings

from monitor.commands.files import open_workers
from monitor.commands.settings import Settings
from monitor.detect.detector import Detector
from monitor.detect.devices import Gpus
from monitor.detect.manifest import find_model, read_manifest
from monitor.detect.method import Method
from tests.detect.test_clean import messy_text
from tests.support.helpers import CHATTER, CLAIM, FEED
from trainer.evaluation.metrics import scores
from trainer.evaluation.outcomes import Subject

SECOND = "The government cut school funding by 12% last year."
TEXTS = [json.loads(line).get("text", "") for line in FEED.read_text("utf-8").splitlines()]


def claims(detector, post):
    return [claim.text for claim in detector.detect([post])[0].claims]


def test_two_claims_come_out_as_two_without_the_chatter(detector):
    post = f"{CHATTER} 😀 {CLAIM} I am so tired of all this. {SECOND} What do you think? #news"
    (finding,) = detector.detect([post])
    assert [claim.text for claim in finding.claims] == [CLAIM, SECOND]
    assert [post[slice(*claim.spans[0])] for claim in finding.claims] == [CLAIM, SECOND]


@pytest.mark.parametrize("handle", ["ann.bsky.social", "north-pier.co.uk", "ann@pier.example"])
def test_a_handle_with_a_domain_is_left_out_whole(compact, handle):
    assert claims(compact, f"@{handle} @orr.com {SECOND}") == [SECOND]


def test_chatter_in_the_same_sentence_is_left_out(detector):
    post = "I love you all so much, but the government cut school funding by 12% last year."
    assert claims(detector, post) == ["the government cut school funding by 12% last year."]


@pytest.mark.parametrize(
    "post",
    [
        "Record floods in Eastmoor: 12 dead, 3,000 homeless",
        "It is false that the government cut school funding by 12% last year.",
        "The minister denied that the government cut school funding by 12% last year.",
    ],
)
def test_a_claim_keeps_its_wording(detector, post):
    assert claims(detector, post) == [post]


@pytest.mark.parametrize("post", [CHATTER, "", " \n", "🎉 https://t.co/abc #tag", "\u0301"])
def test_no_claim(detector, post):
    (finding,) = detector.detect([post])
    assert finding.claims == ()
    assert 0 <= finding.check_worthiness <= finding.claim_score < 0.5


def test_a_doubtful_claim_outranks_routine_news_and_that_a_private_matter(detector):
    posts = [
        "The Eastmoor flood was staged.",
        "The ministry approved imports of 40,000 tons of wheat on Monday.",
        "North Pier beat Eastmoor 3-1.",
        CHATTER,
    ]
    found = detector.detect(posts)
    doubtful, routine, private, chatter = (each.check_worthiness for each in found)
    assert doubtful > 0.55 > routine > 0.15 > max(private, chatter)
    assert [bool(each.claims) for each in found] == [True, True, True, False]


def test_the_lines_of_a_table_are_one_claim(detector):
    post = "Orr for North Pier\n135 caps\n68 goals"
    assert claims(detector, post) == ["Orr for North Pier; 135 caps; 68 goals"]


def test_a_bare_topic_is_no_claim_beside_a_real_one(detector):
    assert claims(detector, f"{SECOND} Economic sanctions.") == [SECOND]


def test_a_removed_link_leaves_no_stray_punctuation(detector):
    post = (
        "The ministry's site, https://t.co/abc, lost 2 million records ( https://t.co/d ) in May."
    )
    assert claims(detector, post) == ["The ministry's site, lost 2 million records in May."]


def test_a_claim_at_the_end_of_a_long_post_is_found(detector):
    post = f"{CHATTER} I love you all so much. " * 200 + CLAIM
    (claim,) = detector.detect([post])[0].claims
    assert claim.spans == ((len(post) - len(CLAIM), len(post)),)


def test_every_token_of_a_long_sentence_is_read(compact):
    (reading,) = compact.compact.read(["a, " * 330])
    assert len(reading.logits) == 660


def test_findings_do_not_depend_on_the_batch(detector):
    texts = list(dict.fromkeys(TEXTS))[::3]
    for text, together in zip(texts, detector.detect(texts), strict=True):
        (alone,) = detector.detect([text])
        assert [claim.spans for claim in alone.claims] == [c.spans for c in together.claims]
        assert alone.claim_score == pytest.approx(together.claim_score, abs=1e-4)
        assert alone.check_worthiness == pytest.approx(together.check_worthiness, abs=1e-4)


@settings(max_examples=60)
@given(messy_text, messy_text)
def test_a_claim_is_made_of_the_words_at_its_spans(compact, before, after):
    post = f"{before} {CLAIM[:-1]} {after}"
    for claim in compact.detect([post])[0].claims:
        taken = "".join(post[start:end] for start, end in claim.spans)
        letters = [[letter for letter in each if letter.isalnum()] for each in (taken, claim.text)]
        assert letters[0] == letters[1]


@pytest.mark.parametrize(("model", "megabytes"), [("compact", 50), ("roberta", 15)])
def test_shipped_size(model, megabytes):
    assert sum(file.stat().st_size for file in find_model(model).iterdir()) < megabytes * 10**6


@pytest.mark.parametrize(
    ("head", "score"),
    [("ct20", "check_worthiness"), ("ct22", "claim_score"), ("lesa", "claim_score")],
)
def test_a_shipped_head_puts_a_claim_above_chatter_by_a_score_of_its_own(roberta, head, score):
    texts = ["Veloria has hidden 40,000 coronavirus deaths, leaked documents show.", CHATTER]
    with_head = Detector(find_model("roberta"), method=Method(head=head))
    claim, chatter = (getattr(finding, score) for finding in with_head.detect(texts))
    assert claim > 0.5 > chatter
    assert claim != getattr(roberta.detect(texts)[0], score)


@pytest.mark.parametrize("name", ["stream/dev", "ewt/dev"])
def test_the_manifest_holds_the_scores_that_the_product_gets(real_data, name):
    recorded = read_manifest(find_model("compact")).scores[name]
    found = scores(Subject(Settings(), 1).outcomes(real_data / "data", name))
    assert {each: found[each] for each in recorded} == pytest.approx(recorded, abs=0.004)


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(roberta, monkeypatch):
    import torch

    assert torch.cuda.is_available()
    monkeypatch.setattr("monitor.detect.roberta.find_gpus", lambda: Gpus(0))
    on_cpu = Detector(find_model("roberta"))
    assert roberta.logits(TEXTS) == pytest.approx(on_cpu.logits(TEXTS), abs=0.1)
    with open_workers(Settings(model="roberta")) as workers:  # these still find the GPU
        through_workers = workers.submit(TEXTS).findings()
    for text, expected in zip(TEXTS, on_cpu.detect(TEXTS), strict=True):
        assert through_workers[text].claim_score == pytest.approx(expected.claim_score, abs=0.03)
