from . import choices as choices, reliability as reliability
