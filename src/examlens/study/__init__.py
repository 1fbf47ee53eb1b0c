"""The study of Arthurs et al. (2019), repeated on any collection of exams."""
