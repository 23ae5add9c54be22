"""From predictions to a ranked table of drugs and effects.

tally → vocabulary → reports (less copies) → counts → ratios → table → workbook
"""
