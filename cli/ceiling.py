"""`ceiling`"""

from typing import Any

from cli.output import QUEUE, JsonOption, QueueOption, print_json, print_table
from searcher.figures import counted, figure, with_interval


def ceiling(queue: QueueOption = QUEUE, json: JsonOption = False) -> None:
    """Compare notes from the human, raw and corrected transcripts."""
    from cli.progress import Display
    from searcher.revisiting import ceiling_of_search

    with Display() as display:
        report = ceiling_of_search(queue, display)
    if json:
        print_json(report)
    else:
        print_ceiling(report)


def print_ceiling(report: dict[str, Any]) -> None:
    metrics = list(dict.fromkeys(name for row in report["rows"] for name in row["metrics"]))
    rows = (
        [
            row["asr"] + f" + {row['correction']}" * (row["transcript"] == "corrected"),
            *(figure(row["metrics"].get(name), "") for name in metrics),
            figure(row["objective"], ""),
            with_interval(row["gap"]),
            row["scored"],
        ]
        for row in report["rows"]
    )
    title = f"Transcription ceiling, on {counted(report['visits'], 'validation visit')}:"
    print_table(["Transcript", *metrics, "Objective", "Gap to human", "Scored"], rows, title)
