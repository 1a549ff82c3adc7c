"""Each provider, through its official SDK. No SDK is imported before the first call that needs it."""

import json
from collections.abc import Iterable

from askagain.collecting.providers import costs, function, simulated
from askagain.collecting.providers.checks import check
from askagain.collecting.providers.hosted import Hosted, HostedInRounds
from askagain.collecting.providers.keys import check_key
from askagain.collecting.providers.services import SERVICES
from askagain.collecting.providers.troubles import error_in, error_message
from askagain.collecting.records import Model, Provider, Reply, Status
from askagain.scoring.brands import Brand

__all__ = ["check", "check_key", "costs", "open_provider", "parse"]


def open_provider(model: Model, brands: Iterable[Brand | str] = ()) -> Provider:
    """Needs neither a key nor the network until something is sent. Only the simulated provider reads `brands`."""
    if model.provider == "simulated":
        return simulated.Simulated(model, brands)
    if model.provider == "python":
        return function.Function(model)
    return (HostedInRounds if model.provider == "anthropic" else Hosted)(model, SERVICES[model.provider])


def parse(provider_name: str, raw: bytes) -> Reply:
    """What a raw reply says. It never raises: whatever cannot be read has the status `error`."""
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError) as error:
        return Reply(Status.ERROR, detail=f"The reply is not JSON: {error}")
    try:
        if provider_name == "simulated":
            return simulated.parse(raw)
        return (function.read if provider_name == "python" else SERVICES[provider_name].read)(document)
    except Exception as error:  # a server can put anything anywhere
        if failure := error_in(document):
            return Reply(Status.ERROR, detail=error_message(failure))
        return Reply(Status.ERROR, detail=f"The reply is not in the format of {provider_name}: {error!r:.200}")
