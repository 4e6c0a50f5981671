"""Contract tests for the SQLite and DynamoDB document stores."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from palate.bootstrap import create_local_context
from palate.common.errors import ConflictError, UnavailableError
from palate.models.quiz import Quiz
from palate.storage.documents import Deletion, Document


@pytest.fixture
def documents(each_backend):
    return each_backend.documents


def test_a_commit_stores_the_next_version(documents):
    assert documents.get("p", "s") is None
    documents.commit(Document("p", "s", "crème"))
    first = documents.get("p", "s")
    assert first == Document("p", "s", "crème", version=1)
    documents.commit(first._replace(body="two"))
    assert documents.get("p", "s") == Document("p", "s", "two", version=2)


@pytest.mark.parametrize("version", [0, 2])
def test_a_write_over_another_version_is_refused(documents, version):
    documents.commit(Document("p", "s", "kept"))
    with pytest.raises(ConflictError):
        documents.commit(Document("p", "s", "lost", version))
    assert documents.get("p", "s").body == "kept"


def test_a_late_write_does_not_bring_a_deleted_document_back(documents):
    documents.commit(Document("p", "s", "x"))
    read = documents.get("p", "s")
    documents.commit(Deletion("p", "s"))
    documents.commit(Deletion("p", "s"))
    with pytest.raises(ConflictError):
        documents.commit(read)
    assert list(documents.scan()) == []


def test_a_transaction_is_all_or_nothing(documents):
    documents.commit(Document("p", "a", "1"), Document("p", "b", "1"))
    with pytest.raises(ConflictError):
        documents.commit(Deletion("p", "a"), Document("q", "c", "1"), Document("p", "b", "2"))
    documents.commit()
    assert sorted(d[:3] for d in documents.scan()) == [("p", "a", "1"), ("p", "b", "1")]


def test_a_query_takes_a_literal_prefix_of_one_partition(documents):
    keys = ["now#é", "now#b", "now#a", "NOW#c", "now$", "no_#d", "log#1"]
    documents.commit(*(Document("p", sk, "") for sk in keys), Document("pp", "now#z", ""))
    assert [d.sk for d in documents.query("p", "now#")] == ["now#a", "now#b", "now#é"]
    assert [d.sk for d in documents.query("p", "no_")] == ["no_#d"]
    assert [d.sk for d in documents.query("p")] == sorted(keys)


def test_reads_go_past_one_page(documents):
    for number in range(5):
        documents.commit(Document("p", str(number), "x" * 300_000))
    assert len(documents.query("p")) == len(list(documents.scan())) == 5


def test_an_expired_document_counts_as_absent(documents):
    now = int(time.time())
    documents.commit(Document("p", "old", "", expires=now - 1))
    documents.commit(Document("p", "new", "", expires=now + 60))
    assert documents.get("p", "old") is None
    assert [d.sk for d in documents.query("p")] == [d.sk for d in documents.scan()] == ["new"]
    with pytest.raises(ConflictError):
        documents.commit(Document("p", "old", "", version=1))
    documents.commit(Document("p", "old", "again"))
    assert documents.get("p", "old") == Document("p", "old", "again", 1)


def test_racing_connections_lose_no_write(local, tmp_path):
    local.documents.commit(Document("p", "s", "0"))

    def add_ten(_):
        documents, added = create_local_context(tmp_path / "data").documents, 0
        while added < 10:
            read = documents.get("p", "s")
            try:
                documents.commit(read._replace(body=str(int(read.body) + 1)))
            except ConflictError:
                continue
            added += 1

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_ten, range(6)))
    assert local.documents.get("p", "s").body == "60"


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(UnavailableError, match="format 99, from a newer release"):
        Quiz.parse('{"format": 99, "something": "else"}')


def test_many_documents_come_in_one_read(documents):
    documents.commit(*(Document(f"p{n}", "s", str(n)) for n in range(3)))
    documents.commit(Document("old", "s", "x", expires=1))
    found = documents.get_many([("p2", "s"), ("p9", "s"), ("old", "s"), ("p0", "s")])
    assert sorted(document.body for document in found) == ["0", "2"]
    assert documents.get_many([]) == []


def test_a_deletion_of_another_version_is_refused(documents):
    documents.commit(Document("p", "s", "kept"))
    with pytest.raises(ConflictError):
        documents.commit(Deletion("p", "s", 2))
    documents.commit(Deletion("p", "s", 1))
    assert documents.get("p", "s") is None
