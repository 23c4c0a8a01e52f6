"""A plan or a forecast as one page, with no scripts and no outside requests."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sizer.formats import chart, forecast_phrases, phrases
from sizer.formats.format import Format
from sizer.formats.load_phrases import load_lines
from sizer.quantity.display import printable
from sizer.results.forecast import Forecast


class HtmlFormat(Format):
    charts_plans = True

    def charted_plan(self, result: Forecast) -> str:
        return _page(result, "plan")

    def forecast(self, result: Forecast) -> str:
        return _page(result, "forecast")


def _page(result: Forecast, kind: str) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    template = environment.get_template("report.html")
    return template.render(
        kind=kind,
        forecast=result,
        plan=result.final,
        say=phrases,
        foresee=forecast_phrases,
        load_lines=load_lines,
        charts=chart,
    )
