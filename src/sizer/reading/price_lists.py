"""A catalogue's list prices, from `machines/prices/NAME.yaml` in a folder of profiles."""

from typing import Annotated

from sizer import limits
from sizer.errors import Place, bad_input
from sizer.model.fleet import PriceList
from sizer.model.workload import DataFolders
from sizer.quantity import times
from sizer.quantity.prices import read_price
from sizer.quantity.units import Number
from sizer.reading import files
from sizer.reading.validation import Problems, Scalar, Spec, Text
from sizer.reading.yaml_text import read_document


class PriceListSpec(Spec):
    currency: Text
    region: Text
    month: Annotated[str, Scalar(times.read_month)]
    hourly: dict[Text, Annotated[Number, Scalar(lambda text: read_price(f"{text}/hour").monthly)]]


def read_price_list(catalogue: str, folders: DataFolders, asked_at: Place) -> tuple[PriceList, dict[str, Number]]:
    """Return where a catalogue's list prices are from, and each machine's for a month."""
    known = {path.stem.lower(): str(path) for path in reversed(folders.data_files("machines/prices/*.y*ml"))}
    if not (path := known.get(catalogue.lower())):
        raise bad_input(
            asked_at, f"there are list prices only for {', '.join(sorted(known))}", "write {MACHINE: PRICE}"
        )
    problems = Problems()
    spec = problems.validate(PriceListSpec, read_document(files.read_text(path, limits.YAML_BYTES), path, problems))
    problems.raise_any()
    assert spec is not None
    return PriceList(spec.currency, spec.region, spec.month), {
        name.lower(): price for name, price in spec.hourly.items()
    }
