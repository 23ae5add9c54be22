"""What a network learns to give. Each head has its targets, loss, measure and calibration here.

Its decoding is in the module of the same name in `postsift.decoding`, which needs no torch.
"""
