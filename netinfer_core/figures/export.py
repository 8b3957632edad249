"""A run as a folder of files to keep: tables, the report, the record of how, and figures."""

import json
from collections.abc import Iterable
from pathlib import Path

from netinfer_core.base.errors import NetinferError
from netinfer_core.figures.panels import panels
from netinfer_core.figures.report import report_html
from netinfer_core.formats.writers import Writer
from netinfer_core.runs.pipeline import Run

_PAGE_PIXELS = 1100


def export(
    run: Run, folder: str | Path, formats: Iterable[str] = ("csv",), figures: Iterable[str] = ()
) -> None:
    """Write run.json, report.html and the tables in each format, and figures as "svg" or "png"."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    tables = run.tables()
    for kind in formats:
        Writer.parse(kind).write(tables, folder)
    methods = run.methods()
    record = {
        "specification": run.spec.model_dump(mode="json"),
        "versions": run.versions,
        "input_hashes": run.input_hashes,
        "scores": run.scores,
        "answer": run.headline,
        "caveats": run.caveats,
        "methods": methods.text,
        "references": methods.references,
        "seconds": run.seconds,
    }
    text = json.dumps(record, indent=2, ensure_ascii=False, default=float)
    (folder / "run.json").write_text(text + "\n", "utf-8")
    (folder / "report.html").write_text(report_html(run), "utf-8")
    for kind in figures:
        _write_figures(run, folder / "figures", kind)


def _write_figures(run: Run, folder: Path, kind: str) -> None:
    import plotly.io

    folder.mkdir(exist_ok=True)
    shown = panels(run)
    try:
        plotly.io.write_images(
            [panel.still()[1] for panel in shown],
            [folder / f"{panel.name}.{kind}" for panel in shown],
            width=[max(_PAGE_PIXELS * panel.width // 12, 480) for panel in shown],
            scale=4 if kind == "png" else 1,
        )
    except (ValueError, RuntimeError) as error:
        raise NetinferError(
            "The report and tables are written, but figure files need the figures extra "
            "(pip install '.[figures]') and Chrome or Chromium. The report can save them too."
        ) from error
