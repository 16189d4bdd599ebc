"""The page, in a real browser."""

import os
import shutil
import sqlite3
import tarfile
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

import bifconv
from tests.catalogue.support import BRIG, locked_zip, rows, version_1
from tests.support import make, posix_only, tool

pytestmark = posix_only

HOSTILE = '</script><img src=x onerror="document.title=1"><!--$script'
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
DEEP = "research/" + "a folder with a long name/" * 6
CHIPS = [
    "Cedar",
    "Redwood",
    "Juniper",
    "Barts",
    "Turks",
    "Caicos",
    "Cayman",
    "Pitcairn",
    "Oland",
    "Hainan",
    "Hawaii",
    "Tonga",
]


@pytest.fixture(scope="module")
def browser():
    chromium = tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def browse(browser, tmp_path):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message))
    page.on("request", lambda request: "report.html" in request.url or trouble.append(request))

    def open_report(catalogue, address=""):
        bifconv.save_report(catalogue, tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri() + address)
        return page

    yield open_report
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    """A drive with copies, links, an archive, a program with a binary in it, and damage."""
    drive = tmp_path_factory.mktemp("drive")
    (drive / DEEP).mkdir(parents=True)

    def put(name, kernels, driver=None, **keys):
        stamp = {"stamp": f"OpenCL 1.2 AMD-APP ({driver})"} if driver else {}
        (drive / name).write_bytes(make(kernels, **stamp, **keys).to_bytes())

    kernels = [
        {"name": "search", "args": ["global uint* out", "ulong target"], "vgprs": 100},
        {"name": "search2", "vgprs": 9},
    ]
    put("miner.bin", kernels, "1084.4", source="secret", compile_options="-D WORKSIZE=64")
    put(f"{DEEP}other.bin", ["search10"], "938.2", chip="Cypress")
    put("no-kernels.bin", [], source="only source")
    put("<b>hostile.bin", [HOSTILE, "a\u202eb"], "<b>1", compile_options=HOSTILE)
    for chip in CHIPS:
        put(f"{chip}.bin", ["k"], chip=chip)
    put("cpu.bin", ["c"], family="cpu")
    for number in (1, 2, 3):
        shutil.copy(drive / "miner.bin", drive / f"spare{number}.bin")
    for name in ("miner", "Cedar"):
        os.link(drive / f"{name}.bin", drive / f"z-hard-{name}")
        (drive / f"z-soft-{name}").symlink_to(f"{name}.bin")
        (drive / f"program-{name}").write_bytes(bytes(64) + (drive / f"{name}.bin").read_bytes())
    (drive / "padded").write_bytes((drive / "Cedar.bin").read_bytes() + b"more data")
    with tarfile.open(drive / "sdk.tar", "w") as archive:
        archive.add(drive / "miner.bin", "samples/packed.bin")
    (drive / "cut").write_bytes(make().to_bytes()[:900])
    (drive / "locked.zip").write_bytes(locked_zip())
    (drive / "module").write_bytes(BRIG)
    path = tmp_path_factory.mktemp("catalogue") / "c"
    bifconv.scan(drive, path, jobs=1)
    return path


@pytest.fixture
def page(browse, catalogue):
    return browse(catalogue)


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def names(page):
    return texts(page, "tbody td:first-child a .line")


def total(page, name):
    return page.inner_text(f"#tab-{name} .count")


def test_a_row_leads_to_its_binary(page):
    page.click("#tab-kernels")
    page.click("tbody a:has(:text-is('search2'))")
    assert page.inner_text("#view h2") == "miner.bin"
    assert texts(page, ".signatures code") == [
        "kernel void search(global uint* out, ulong target)",
        "kernel void search2()",
    ]
    assert "search2" in page.inner_text("#chosen:focus")
    assert "-D WORKSIZE=64" in page.inner_text("#binary .facts")
    assert "Source" in texts(page, "#contents .label")
    assert list(zip(texts(page, ".tag"), texts(page, ".places .path"), strict=True)) == [
        ("File", "miner.bin"),
        ("File", "spare1.bin"),
        ("File", "spare2.bin"),
        ("File", "spare3.bin"),
        ("Hard link", "z-hard-miner"),
        ("Symbolic link", "z-soft-miner"),
        ("Inside a file", "program-miner"),
        ("Inside a file", "sdk.tar / samples/packed.bin"),
    ]


def test_each_total_leads_to_its_rows(page):
    page.click("#tab-source")
    assert names(page) == ["miner.bin", "no-kernels.bin"]
    for name, text in {
        "binaries": "no-kernels.bin",
        "kernels": "search10",
        "duplicates": "spare3.bin",
        "foreign": "BRIG module",
        "unopened": "locked.zip / secret.bin",
        "problems": "truncated",
    }.items():
        page.click(f"#tab-{name}")
        assert text in page.inner_text("tbody")
        assert str(page.locator("tbody tr").count()) == total(page, name)


def test_only_separate_whole_files_are_duplicates(page, catalogue):
    [(size,)] = rows(catalogue, "SELECT size FROM files WHERE path LIKE '%/miner.bin'")
    page.click("#tab-duplicates")
    assert names(page) == ["miner.bin"]
    assert texts(page, "td.copies, td.spare") == ["4", f"{3 * size / 1000:.1f} kB"]
    assert len(texts(page, ".path")) == 8


def test_searches(page):
    page.click("#tab-kernels")
    for query, expected in {
        "search": ["search", "search2", "search10"],
        "kernel=search": ["search"],
        " Kernel = SEARCH  chip=tahiti ": ["search"],
        "kernel=\u201csearch\u201d": ["search"],
        "kernel:search chip!=Tahiti": ["search10"],
        'path:"long name"': ["search10"],
        "spare2": ["search", "search2"],
        "file=packed.bin vgprs>9": ["search"],
        "vgprs=2..9": ["search2"],
        "vgprs>=100 size<1,000,000": ["search"],
        "-D WORKSIZE=64": ["search", "search2"],
        'signature:"ulong target"': ["search"],
        'vgprs=""': ["c"],
        "constructor:x": [],
    }.items():
        page.fill("#search", query)
        assert names(page) == expected, query
    assert "No column is called constructor" in page.inner_text("#search-note")
    page.fill("#search", "vgprs>many")
    assert "takes a whole number" in page.inner_text("#search-note")
    page.fill("#search", "spare2")
    assert "spare2.bin" in page.inner_text("td.file")


def test_charts_and_totals_follow_the_search(page):
    page.fill("#search", "kernel:search")
    assert texts(page, "#chart-chip .label") == ["Cypress", "Tahiti"]
    assert [total(page, name) for name in ("binaries", "kernels", "source")] == ["2", "3", "1"]
    page.click("#chart-chip a:has-text('Cypress')")
    assert page.input_value("#search") == "kernel:search chip=Cypress"
    assert names(page) == ["other.bin"]


def test_every_bar_leads_to_as_many_rows_as_it_counts(page):
    bars = page.evaluate(
        """() => [...document.querySelectorAll("a.bar")].map((bar) => {
            location.hash = bar.getAttribute("href");
            const rows = document.querySelectorAll("tbody tr");
            return [bar.textContent, bar.lastChild.textContent, rows.length];
        })"""
    )
    assert len(bars) > 25
    assert [label for label, count, shown in bars if int(count) != shown] == []


def test_sorting(page):
    assert texts(page, "#chart-driver .label") == ["938.2", "1084.4", "<b>1", "not recorded"]
    page.click("#tab-kernels")
    page.click("#sort-kernels-driver")
    assert texts(page, "td.driver")[:2] == ["938.2", "1084.4"]
    page.click("#sort-kernels-vgprs")
    assert texts(page, "td.vgprs")[:3] == ["100", "9", "1"]
    page.click("#sort-kernels-vgprs")
    assert texts(page, "td.vgprs")[-3:] == ["9", "100", "\u2013"]


def test_the_keyboard_back_forward_and_reload(page):
    def shown():
        return page.input_value("#search"), page.inner_text("#view h2"), names(page)

    page.keyboard.press("/")
    page.keyboard.type("kernel:search\n")
    searched = ("kernel:search", "Kernels", ["search", "search2", "search10"])
    assert shown() == searched
    page.focus("#sort-kernels-file")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#view h2") == "miner.bin"
    page.go_back()
    assert (shown(), page.inner_text(":focus")) == (searched, "search2")
    page.go_back()
    page.go_back()
    assert shown() == ("", "Overview", [])
    page.go_forward()
    page.go_forward()
    assert shown() == searched
    page.reload()
    assert shown() == searched


def test_back_returns_to_the_same_row(page):
    page.set_viewport_size({"width": 1024, "height": 500})
    page.click("#tab-kernels")
    row = page.locator("tbody a").last
    row.focus()
    position = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.go_back()
    expect(row).to_be_focused()
    expect(row).to_be_in_viewport()
    assert page.evaluate("scrollY") == position > 0


def test_text_from_binaries_and_addresses_stays_text(page):
    page.click("#tab-kernels")
    assert {HOSTILE, "a\\u202eb"} <= set(names(page))
    page.fill("#search", "<img")
    page.click("tbody a")
    assert HOSTILE in page.inner_text("#binary .facts")
    assert (page.title(), page.locator("img, b").count()) == ("<b>hostile.bin \u2013 c", 0)
    for address in ("view=kernels&sort=x&page=-9", "view=binary&sha256=<b>", "view=%&q=%22"):
        page.evaluate("(address) => { location.hash = address; }", address)
        assert page.locator("#view h2").count() == 1


@pytest.mark.parametrize("width", [1024, 1280])
def test_nothing_is_off_the_screen_and_rows_are_short(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for name in ("overview", "duplicates", "problems", "kernels", "binaries"):
        page.click(f"#tab-{name}")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert max(row.bounding_box()["height"] for row in page.locator("tbody tr").all()) < 55


def test_print_has_every_bar_and_the_lists(page):
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert set(CHIPS) < set(texts(page, "#chart-chip .label"))
    assert page.locator("#binaries tbody tr").count() == int(total(page, "binaries"))
    assert "truncated" in page.inner_text("#problems")
    clipped = """[...document.querySelectorAll("figure, .bars, .line")].filter(
        (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1
    ).length"""
    assert page.evaluate(clipped) == 0


def test_100_000_kernels_are_one_page_of_rows(archive, tmp_path, browse):
    bifconv.scan(archive, tmp_path / "c", jobs=1)
    with closing(sqlite3.connect(tmp_path / "c")) as database, database:
        many = ((f"k{n:06}", n % 256) for n in range(100_000))
        database.executemany("INSERT INTO kernels (binary_id, name, vgprs) VALUES (1, ?, ?)", many)
    page = browse(tmp_path / "c", "#view=kernels")
    assert len(names(page)) == 50
    page.click("#top-next")
    assert page.inner_text(".top .status") == "51\u2013100 of 100,003"
    page.fill("#search", "k09999")
    assert names(page) == [f"k09999{n}" for n in range(10)]
    page.click("tbody a")
    assert "k099990" in page.inner_text("#chosen")
    assert page.locator(".signatures li").count() == 200
    page.click("button:text('99,800 before these')")
    assert page.locator(".signatures li").count() == 400


def test_a_version_1_catalogue_claims_nothing_that_it_does_not_know(tmp_path, browse):
    page = browse(version_1(tmp_path / "c"))
    assert texts(page, "nav .count") == ["5", "6", "1", "1", "?", "?", "1"]
    assert "Scan again" in page.inner_text(".warning")
    assert "gfx803" in texts(page, "#chart-chip .label")
    page.click("#tab-duplicates")
    assert (page.inner_text("td.spare"), page.inner_text(".tag")) == ("unknown", "File or link")
    page.click("tbody a")
    assert "global const float* in" in page.inner_text(".signatures")


def test_an_empty_catalogue(tmp_path, browse):
    (tmp_path / "nothing").mkdir()
    bifconv.scan(tmp_path / "nothing", tmp_path / "c")
    page = browse(tmp_path / "c")
    page.click("#tab-kernels")
    assert page.inner_text(".empty") == "None."
