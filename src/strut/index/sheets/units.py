"""The currencies and units that are recognised beside a figure."""

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪฿₫₦₱₴"
CURRENCY_CODES = """USD EUR GBP JPY CHF CAD AUD NZD CNY RMB HKD SGD INR KRW SEK NOK DKK PLN CZK HUF RON BRL MXN ARS CLP COP
    ZAR RUB TRY AED SAR ILS THB IDR MYR PHP VND NGN KES EGP TWD UAH BTC ETH kr zł Kč Rs""".split()

_MEASURES = """% ‰ ° °C °F mm cm m km µm nm in ft yd mi mile meter metre m² km² cm² ft² mi² m2 km2 m³ m3 ha acre
    mg g kg t oz lb ton tonne ml cl dl l gal ns µs ms s sec second min minute h hr hour d day week month year yr
    Hz kHz MHz GHz mW W kW MW GW Wh kWh MWh GWh hp V kV mA mAh J kJ cal kcal Pa kPa MPa bar psi dB rpm cc
    mph km/h m/s kn B KB MB GB TB KiB MiB GiB TiB Kb Mb Gb kbps Mbps Gbps px pt pc piece unit each box x ×""".split()
_SAME = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "dollar": "$", "euro": "€"} | {
    "meter": "m",
    "metre": "m",
    "mile": "mi",
    "m2": "m²",
    "km2": "km²",
    "m3": "m³",
    "sec": "s",
    "second": "s",
    "minute": "min",
    "hr": "h",
    "hour": "h",
    "d": "day",
    "yr": "year",
    "piece": "pc",
    "percent": "%",
}
_EXACT = {unit: unit for unit in (*CURRENCY_SIGNS, *CURRENCY_CODES, *_MEASURES)} | _SAME
_ANY_CASE = {unit.lower(): usual for unit, usual in reversed(_EXACT.items()) if len(unit) > 1} | {"l": "l"}


def known_unit(text: str) -> str | None:
    """Its usual spelling: `kg` for "KG", and `day` for "days"."""
    if text[-1:] in CURRENCY_SIGNS and (text[:-1].isupper() and len(text) <= 3):
        return _SAME.get(text, text)
    lower = text.lower().removesuffix(".")
    return _EXACT.get(text) or _ANY_CASE.get(lower) or _ANY_CASE.get(lower.removesuffix("s"))


def is_currency(unit: str) -> bool:
    return unit in CURRENCY_CODES or (unit != "" and unit[-1] in CURRENCY_SIGNS)
