"""Visual phrases: the patches that stand near each other in many images."""
