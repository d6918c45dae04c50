from ipgym.navigation.builtin_scenes import boxes as boxes  # FORWARD
