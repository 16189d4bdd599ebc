"""The page, in a real browser."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

import bifconv
from tests.support import make, tool

HOSTILE = '</script><img src=x onerror="document.title=1"><!--$script'
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]


@pytest.fixture
def browse(tmp_path):
    chromium, trouble = tool("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.on("pageerror", trouble.append)
        page.on("console", trouble.append)
        page.on(
            "request",
            lambda request: request.url.endswith("report.html") or trouble.append(request),
        )

        def open_report(catalogue):
            (tmp_path / "report.html").write_text(bifconv.report(catalogue))
            page.goto((tmp_path / "report.html").as_uri())
            return page

        yield open_report
    assert trouble == []


def column(page, number):
    return page.locator(f"#kernels tbody td:nth-child({number})").all_inner_texts()


def test_charts_search_sort_and_hostile_names(archive, tmp_path, browse):
    kernels = [{"name": HOSTILE, "vgprs": 100}, {"name": "nine", "vgprs": 9}]
    (archive / "x.bin").write_bytes(make(kernels, stamp="AMD-APP (<b>1)").to_bytes())
    (archive / "twin").write_bytes((archive / "a.bin").read_bytes())
    (archive / "cut").write_bytes(make().to_bytes()[:900])
    bifconv.scan(archive, tmp_path / "c", jobs=1)
    page = browse(tmp_path / "c")
    assert page.locator("#chips .bars span").all_inner_texts() == [
        "Tahiti",
        "2",
        "Cypress",
        "1",
        "x86+sse2",
        "1",
    ]
    assert "<b>1" in page.inner_text("#drivers")
    assert "twin" in page.inner_text("#duplicates")
    assert "truncated" in page.inner_text("#problems")
    assert HOSTILE in column(page, 1)
    assert (page.title(), page.locator("img, b").count()) == ("bifconv report", 0)
    page.click("#kernels th:nth-child(6)")
    assert column(page, 6) == ["1", "1", "9", "100", "\u2013"]
    page.click("#kernels th:nth-child(6)")
    assert column(page, 6) == ["100", "9", "1", "1", "\u2013"]
    page.fill("#kernels input", "TAHITI nine")
    assert column(page, 1) == ["nine"]


def test_100_000_kernels_are_one_page_of_rows(archive, tmp_path, browse):
    bifconv.scan(archive, tmp_path / "c", jobs=1)
    with closing(sqlite3.connect(tmp_path / "c")) as database, database:
        many = ((f"k{n:06}", n % 256) for n in range(100_000))
        database.executemany("INSERT INTO kernels (binary_id, name, vgprs) VALUES (1, ?, ?)", many)
    page = browse(tmp_path / "c")
    assert len(column(page, 1)) == 50
    page.click("#kernels button:text('Next')")
    assert page.inner_text("#kernels .status") == "51\u2013100 of 100,003"
    page.fill("#kernels input", "k09999")
    assert column(page, 1) == [f"k09999{n}" for n in range(10)]


def test_an_empty_catalogue(tmp_path, browse):
    (tmp_path / "nothing").mkdir()
    bifconv.scan(tmp_path / "nothing", tmp_path / "c")
    assert browse(tmp_path / "c").inner_text("#kernels") == "None."
