"""Write an item's number as its list shows it."""

LARGEST = 3999

_ROMAN = dict(
    zip("m cm d cd c xc l xl x ix v iv i".split(), (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), strict=True)
)
_ALPHABETS = [
    "abcdefghijklmnopqrstuvwxyz",
    "абвгдежзиклмнопрстуфхцчшщыэюя",
    "αβγδεζηθικλμνξοπρστυφχψω",
    "אבגדהוזחטיכלמנסעפצקרשת",
    "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
]


def numeral(number: int, first: str) -> str:
    """`first` is how the list writes its first number: 1, 01, a, A, i, I or the like. Any other gives digits."""
    alphabet = next((letters for letters in _ALPHABETS if letters[0] == first.lower()), "")
    if not 0 < number <= LARGEST:
        return str(number)
    if first in {"i", "I"}:
        text = _roman(number)
    elif alphabet:
        rounds, letter = divmod(number - 1, len(alphabet))
        text = alphabet[letter] * (rounds + 1)
    elif first == "一" and number < 100:
        tens, ones = (" 一二三四五六七八九"[digit].strip() for digit in divmod(number, 10))
        text = f"{tens.strip('一')}十{ones}" if tens else ones
    else:
        text = str(number).zfill(2 if first == "01" else 1)
    return text.upper() if first.isupper() else text


def _roman(number: int) -> str:
    text = ""
    for letters, value in _ROMAN.items():
        times, number = divmod(number, value)
        text += letters * times
    return text
