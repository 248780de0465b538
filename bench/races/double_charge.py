"""A step charges a card and then asks for the receipt's text. After an error the whole step is tried again."""

from kit import FIXED, ModelError, ask, log

charged = False


def settle():
    global charged
    ask("cashier", "check the order")
    if not (FIXED and charged):
        log("card.charged", "cashier")
        charged = True
    ask("cashier", "word the receipt")


for _ in range(3):
    try:
        settle()
        break
    except ModelError:
        continue
