"""What an instructor must decide: what is worth acting on, and whose grade a change would move."""
