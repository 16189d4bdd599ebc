"""How quick the report's page is with 100,000 kernels: python -m benchmarks.catalogue

It needs chromium. Times are the processor time of the page's main thread.
"""

import random
import shutil
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

import bifconv
from benchmarks.timing import duration, table
from benchmarks.trees import CHIPS, DECLARATIONS

KERNELS = 100_000
REPEATS = 3
OFFLINE = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
TYPE = "(text) => { searchBox.value = text; searchBox.dispatchEvent(new Event('input')); }"
CLICK = "(id) => document.getElementById(id).click()"
STEPS = {
    "list the kernels": (CLICK, "tab-kernels"),
    "first search": (TYPE, "k"),
    "next search": (TYPE, "k12"),
    "search by column": (TYPE, "chip=Tahiti vgprs>16"),
    "sort by number": (CLICK, "sort-kernels-vgprs"),
    "sort by file": (CLICK, "sort-kernels-file"),
    "next page": (CLICK, "top-next"),
}


def fill(catalogue: Path, binaries: int) -> None:
    """Rows like those of a scan, without the time that making so many files would take."""
    rng = random.Random(1)
    with closing(sqlite3.connect(catalogue)) as database, database:
        for number in range(1, binaries + 1):
            path = f"/media/archive/project{number // 100}/cache/{rng.randbytes(8).hex()}.bin"
            database.execute(
                "INSERT INTO files (id, path, path_bytes, size) VALUES (?, ?, ?, 60000)",
                (number, path, path.encode()),
            )
            database.execute(
                """INSERT INTO binaries (id, sha256, chip, driver, size, format, version, family,
                    source_bytes, ir_bytes, il_bytes, code_bytes)
                VALUES (?, ?, ?, ?, 60000, 'bif', '2.1', 'amdil', 0, 9000, 0, 40000)""",
                (number, rng.randbytes(32).hex(), rng.choice(CHIPS), f"{rng.randint(9, 21)}00.5"),
            )
            database.execute(
                "INSERT INTO locations VALUES (?1, ?1, ?1, ?2, NULL, 0, NULL)", (number, path)
            )
        for number in range(KERNELS):
            name = f"k{rng.randrange(10**6)}"
            arguments = ", ".join(rng.choice(DECLARATIONS).format(f"a{n}") for n in range(5))
            database.execute(
                "INSERT INTO kernels (binary_id, name, vgprs, signature) VALUES (?, ?, ?, ?)",
                (
                    1 + number % binaries,
                    name,
                    rng.randint(2, 128),
                    f"kernel void {name}({arguments})",
                ),
            )


def page_seconds(browser, report: Path) -> dict[str, float]:
    """The time of loading the page, and of each step after it."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clock():
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    page.goto(report.as_uri())
    seconds = {"load": clock()}
    for name, (script, argument) in STEPS.items():
        start = clock()
        page.evaluate(script, argument)
        seconds[name] = clock() - start
    page.close()
    return seconds


def measure(browser, binaries: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        catalogue, report = Path(name, "c.sqlite"), Path(name, "report.html")
        bifconv.scan(name, catalogue)
        fill(catalogue, binaries)
        start = time.process_time()
        bifconv.save_report(catalogue, report)
        results = {
            "`report`": duration(time.process_time() - start),
            "size": f"{report.stat().st_size / 1e6:.1f} MB",
        }
        runs = [page_seconds(browser, report) for _ in range(REPEATS)]
    for step in runs[0]:
        results[step] = duration(statistics.median(run[step] for run in runs))
    return results


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        columns = {f"in {count:,} binaries": measure(browser, count) for count in (25_000, KERNELS)}
    steps = next(iter(columns.values()))
    rows = [[step, *(column[step] for column in columns.values())] for step in steps]
    table(f"The page, with {KERNELS:,} kernels", ["", *columns], rows)


if __name__ == "__main__":
    main()
