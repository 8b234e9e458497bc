from .paper import figure1 as figure1
from .paper import figure5 as figure5
from .prior_draws import draw_prior_histograms as draw_prior_histograms
