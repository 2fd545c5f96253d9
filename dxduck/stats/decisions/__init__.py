"""What the estimates decide: claims, gaps between groups, ranks and thresholds."""
