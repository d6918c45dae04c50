from ipgym.gait.skeleton import animate as animate  # FORWARD
