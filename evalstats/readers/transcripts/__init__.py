"""Conversations and agents' trajectories. A run keeps them as text, which is parsed on demand."""
