"""Systems side by side: head to head, and on a leaderboard that puts safety first."""
