"""The list of lessons."""

import dash
from dash import dcc, html

from netinfer_web.lessons.lesson import lessons


def layout(**query: str) -> html.Div:
    """Draw the page."""
    cards = [
        dcc.Link(
            [html.Span(lesson.number, className="number"), html.H2(lesson.question)],
            href=dash.get_relative_path(f"/learn/{name}"),
            className="card",
        )
        for name, lesson in lessons().items()
    ]
    lead = "Lessons 1 to 3 teach reconstruction, 4 to 6 state detection, and 7 compares them."
    return html.Div(
        [
            html.Header([html.H1("Learn"), html.P(lead)], className="page-head"),
            html.Div(cards, className="lesson-list"),
        ],
        className="home",
    )


dash.register_page(__name__, "/learn", name="Learn", title="Learn · netinfer", layout=layout)
