"""Reading a page that is open in a browser."""

LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}


def cells(page, rows):
    """The texts of the cells in each of the rows that a selector finds."""
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.eval_on_selector_all(rows, script)


def tiles(page):
    """The figures at the top of a page, by their names."""
    names = page.locator("header dt").all_inner_texts()
    figures = page.locator("header dd").all_inner_texts()
    return {name: int(figure.replace(",", "")) for name, figure in zip(names, figures, strict=True)}
