"""What a job and its workers must have in common with the plan."""

from hmpipe.plan.code import simulation_code


class MismatchError(RuntimeError):
    pass


def fingerprint() -> dict[str, str]:
    code = simulation_code()
    return code.libraries | {"code": code.digest}


def require_same(planned: dict[str, str], who: str, remedy: str) -> None:
    here = fingerprint()
    differences = [
        f"{key} is {here.get(key)}, not {planned[key]}"
        for key in planned
        if here.get(key) != planned[key]
    ]
    if differences:
        raise MismatchError(f"{who} differs from the plan: {'; '.join(differences)}. {remedy}")
