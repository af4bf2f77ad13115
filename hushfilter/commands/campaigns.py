"""`hushfilter campaigns`"""

from argparse import Namespace
from collections.abc import Iterator

from hushfilter.commands import campaigns_baskets
from hushfilter.commands.options import checked, rows_of
from hushfilter.commands.output import print_json, printable, report
from hushfilter.commands.report_files import kind_of, reports_of, vocabulary_of
from hushfilter.privacy.campaigns import columns_of, mine
from hushfilter.privacy.vocabulary import Vocabulary
from hushfilter.reports import bits_of
from hushfilter.schemas.errors import HushfilterError
from hushfilter.schemas.reports import MAX_WINDOW_REPORTS, PRESETS, UNDISTORTED, Campaigns, Mining, PresetName

_FOR_BASKETS = ("support", "confidence", "max_size", "keep", "no_rules")
_FOR_CAMPAIGNS = ("share", "preset", "vocabulary", "spam_only")


def run(arguments: Namespace) -> None:
    for_baskets, for_campaigns = _given(arguments, _FOR_BASKETS), _given(arguments, _FOR_CAMPAIGNS)
    kind = "baskets" if for_baskets and not arguments.kind else kind_of(arguments)
    if stray := for_campaigns if kind == "baskets" else for_baskets:
        raise HushfilterError(f"{stray[0]} does not apply to {kind}")
    if kind == "baskets":
        campaigns_baskets.run(arguments)
        return
    vocabulary, share = vocabulary_of(arguments), checked(Mining, share=arguments.share).share
    preset, bits = arguments.preset, []
    for found, more in (_from_reports if kind == "reports" else _from_texts)(arguments, vocabulary):
        preset = found
        bits += more
        if len(bits) > MAX_WINDOW_REPORTS:
            raise HushfilterError(f"{arguments.file} holds more than the limit of {MAX_WINDOW_REPORTS:,} reports")
    result = mine(columns_of(bits, vocabulary), vocabulary, preset, share)
    (print_json if arguments.json else _show)(result)


def _given(arguments: Namespace, names: tuple[str, ...]) -> list[str]:
    values = {name: getattr(arguments, name) for name in names}
    return ["--" + name.replace("_", "-") for name, value in values.items() if value is not None and value is not False]


def _from_texts(arguments: Namespace, vocabulary: Vocabulary) -> Iterator[tuple[PresetName | None, list[bytes]]]:
    preset = PRESETS[arguments.preset] if arguments.preset else UNDISTORTED
    for rows in rows_of(arguments.file, arguments, labelled=arguments.spam_only):
        texts = [row.text for row in rows if row.spam or not arguments.spam_only]
        yield arguments.preset, [row.tobytes() for row in bits_of(texts, vocabulary, preset)]


def _from_reports(arguments: Namespace, vocabulary: Vocabulary) -> Iterator[tuple[PresetName | None, list[bytes]]]:
    seen: set[str] = set()
    for reports in reports_of(arguments, vocabulary):
        if arguments.preset not in (None, reports[0].preset):
            raise HushfilterError(f"the reports were distorted with {reports[0].preset}, not {arguments.preset}")
        fresh = []
        for each in reports:
            if str(each.id) not in seen:
                seen.add(str(each.id))
                fresh.append(each.bits)
        yield reports[0].preset, fresh


def _show(result: Campaigns) -> None:
    facts = {
        "reports": result.reports,
        "distortion": f"{result.preset} preset, epsilon {result.epsilon} a report" if result.preset else "none",
        "smallest_campaign": f"{result.share:.2%} of reports, which takes about {result.reports_needed:,} to find",
        "campaigns": len(result.campaigns),
    }
    report(facts, as_json=False)
    for place, campaign in enumerate(result.campaigns, 1):
        print(f"\n{place}. {printable(' '.join(campaign.words))}")
        for each in campaign.signatures:
            bar = f" ({each.low:.2%} to {each.high:.2%})" if result.preset else ""
            print(f"   {each.support:7.2%}{bar}  {printable(' '.join(each.words))}")
