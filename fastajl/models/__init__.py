"""Every model behind one interface, the scorer, and their stored forms."""
