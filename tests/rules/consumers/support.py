import bifconv

IR = b"BC\xc0\xde"
IL_ONLY = {"name": "k", "il": "auto", "parts": {"image": None}}


def actions(binary, **options):
    return [verdict.action for verdict in bifconv.check(binary, **options).verdicts]


def assert_verdict(binary, action, reason="", **options):
    """The file has one verdict, with this action and these words in its reason."""
    [verdict] = bifconv.check(binary, **options).verdicts
    assert verdict.action == action, verdict
    assert reason in verdict.reason
    return verdict


def header(**fields):
    """The keys of a description that set fields of the ELF header."""
    return {"overrides": {"header": fields}}
