from .pattern import Explanation as Explanation, Pattern as Pattern
from .search import Explainer as Explainer
