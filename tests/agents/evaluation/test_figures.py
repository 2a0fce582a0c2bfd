"""What all figures share."""

from agents.evaluation.figures import line_styles, new_figure


def test_names_are_literal_and_a_logarithmic_axis_keeps_its_powers():
    with new_figure(6, 3, "$a^$") as figure:
        bars, curve = figure.subplots(1, 2)
        bars.barh([f"$m{n}^$" for n in range(15)], range(15))
        curve.semilogy([1, 1e12])
    figure.draw_without_rendering()  # a name that is read as a formula raises here
    assert not any(label.get_parse_math() for label in bars.get_yticklabels())
    assert all(label.get_parse_math() for label in curve.get_yticklabels())


def test_many_lines_can_be_told_apart():
    styles = line_styles(map(str, range(9))).values()
    assert len({tuple(style.values()) for style in styles}) == 9
