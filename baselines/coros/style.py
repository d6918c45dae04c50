from .motion_generator import STYLES  # FORWARD

PLAIN = {name: style.default for name, style in STYLES.items()}  # FORWARD
