// Fits the usual size of an error as a product of powers of a few clues.
#ifndef UFM_ANSWER_ERROR_SIZE_H
#define UFM_ANSWER_ERROR_SIZE_H

// What the networks for the noise say, the members' disagreement, and the size of the prediction itself.
typedef enum { CLUE_NOISE, CLUE_SPREAD, CLUE_VALUE, CLUE_COUNT } Clue;

typedef struct {
    double size;              // of the error; not negative
    double clues[CLUE_COUNT]; // as logarithms
} SeenError;

// Up to a common factor, an error is then about exp(the sum of powers × clues). The floor is
// added to each. `room` is [count].
void fit_error_powers(const SeenError *errors, int count, double error_floor, double *room,
                      double powers[CLUE_COUNT]);

#endif
