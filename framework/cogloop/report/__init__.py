"""What is made from a trace: verdicts, figures, and the folder that holds them."""
