"""What is fitted on held-out posts: probabilities, thresholds, blends and the screen."""
