"""Between robots: packets, the radio link, agreeing steps and claiming cells. No I/O."""
