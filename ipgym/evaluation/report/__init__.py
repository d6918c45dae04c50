"""The figures and the HTML report of an evaluation, and the plots of `ipgym gait`."""
