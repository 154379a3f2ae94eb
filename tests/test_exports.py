import polyarm as pa


def test_every_name_that_is_found_on_first_use_is_there_and_documented():
    names = {*pa._HOMES, *(kind.__name__ for kind in pa._listed())}
    assert [name for name in names if not getattr(pa, name).__doc__] == []
