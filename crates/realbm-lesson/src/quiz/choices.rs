//! Multiple-choice questions. The first option is the right one.

use super::question::{Body, Question, Topic};

pub const QUESTIONS: &[Question] = &[
    choice(
        ("grbm-conditional", Topic::Grbm),
        r"In a Gaussian-Bernoulli RBM, what do the hidden units change about $p(\v{x} \mid \v{h})$?",
        [
            "Its mean, and nothing else",
            "Its covariance, and nothing else",
            "Both its mean and its covariance",
            "The number of its peaks",
        ],
        r"The conditional is $\mathcal{N}(\v{W}\v{h}, \v{\beta}^{-1})$ (20.38). The hidden units slide the Gaussian about; its precision is the same in every state.",
    ),
    choice(
        ("grbm-marginal", Topic::Grbm),
        r"A Gaussian-Bernoulli RBM has $N$ hidden units. What is its marginal $p(\v{x})$?",
        [
            "A mixture of $2^N$ Gaussians that share one covariance",
            "A mixture of $N$ Gaussians that share one covariance",
            "A mixture of $2^N$ Gaussians, each with its own covariance",
            "One Gaussian whose mean sums $N$ columns",
        ],
        r"Each of the $2^N$ hidden states gives one Gaussian, and all have the precision $\v{\beta}$. Summing out $\v{h}$ mixes them.",
    ),
    choice(
        ("grbm-pair-terms", Topic::Grbm),
        "Why does the energy leave out the terms in $h_i h_j$ that the Gaussian’s exponent contains (20.40)?",
        [
            "They would join hidden units to each other",
            r"They would change $p(\v{x} \mid \v{h})$",
            "They would make the normaliser infinite",
            "They vanish whenever the units are binary",
        ],
        r"A term in $h_i h_j$ is an edge between two hidden units, and with it they would no longer be independent given $\v{x}$. It holds no $\v{x}$, so leaving it out does not touch $p(\v{x} \mid \v{h})$.",
    ),
    choice(
        ("grbm-self-term", Topic::Grbm),
        "What does adding the self term (20.41) to the energy do?",
        [
            "It biases a unit with large weights towards off",
            "It biases a unit with large weights towards on",
            "It narrows the conditional of the visible units",
            "It couples each hidden unit to all the others",
        ],
        r"It adds $\half \sum_d \beta_d W_{d,i}^2$ to the energy whenever unit $i$ is on. That is a lower bias, and it falls with the square of the weights.",
    ),
    choice(
        ("grbm-images", Topic::Grbm),
        "Why is a Gaussian-Bernoulli RBM a poor model of photographs?",
        [
            "Their content lies in how pixels vary together, and its units set only means",
            "Pixel values are bounded, and its Gaussians have unbounded support",
            "Its Gibbs sampler needs a matrix inverse that grows with the image",
            "Its hidden units depend on each other once the pixels are known",
        ],
        r"An edge is a place where neighbouring pixels stop agreeing: a fact about covariance. Given $\v{h}$, this model’s pixels are independent, with fixed variances.",
    ),
    choice(
        ("mcrbm-unit-on", Topic::Mcrbm),
        r"A covariance unit with filter $\v{r}$ switches on. What happens to the conditional of $\v{x}$?",
        [
            r"It narrows along $\v{r}$",
            r"It widens along $\v{r}$",
            r"It narrows at right angles to $\v{r}$",
            r"It slides along $\v{r}$",
        ],
        r"The unit adds $\v{r}\v{r}^\top$ to the precision (20.47), and more precision along $\v{r}$ is less variance along $\v{r}$.",
    ),
    choice(
        ("mcrbm-edge", Topic::Mcrbm),
        r"An input gives a very large response $\v{r}^\top\v{x}$. What does that filter’s covariance unit most likely do?",
        [
            "It turns off, whatever the sign",
            "It turns on, whatever the sign",
            "It turns on only for a positive response",
            "It follows its bias and ignores the input",
        ],
        r"$P(g = 1 \mid \v{x}) = \sigma(d - \half(\v{r}^\top\v{x})^2)$. An active unit asserts that the response is small, so it gives way when the input says otherwise.",
    ),
    choice(
        ("mcrbm-widest", Topic::Mcrbm),
        "In the book’s mcRBM, which state of the covariance units gives the widest conditional?",
        [
            "All of them off",
            "All of them on",
            "Only the longest filter’s unit on",
            "Only the shortest filter’s unit on",
        ],
        "Every active unit adds a positive semi-definite matrix to the precision. With none, the covariance is the identity, and no state can exceed it.",
    ),
    choice(
        ("mcrbm-independent", Topic::Mcrbm),
        "Which of these still holds in an mcRBM?",
        [
            r"The hidden units are independent given $\v{x}$",
            r"The entries of $\v{x}$ are independent given the hidden units",
            r"The mean of $\v{x}$ depends on the mean units alone",
            r"The marginal of $\v{x}$ is a Gaussian",
        ],
        r"No term joins two hidden units. But $(\v{r}^\top\v{x})^2$ joins visible units, and the conditional mean is $\v{C}\v{W}\v{h}$, in which $\v{C}$ depends on the covariance units.",
    ),
    choice(
        ("mpot-units", Topic::Mpot),
        r"Given $\v{x}$, what is the distribution of an mPoT’s covariance unit?",
        ["Gamma", "Bernoulli", "Gaussian", "Student’s t"],
        r"The energy (20.48) is linear in $g$ and in $\log g$, which makes a Gamma distribution with shape $\gamma$ and rate $1 + \half(\v{r}^\top\v{x})^2$.",
    ),
    choice(
        ("mpot-name", Topic::Mpot),
        "Where does the “t” in mPoT come from?",
        [
            "Integrating out a Gamma precision leaves a factor shaped like Student’s t",
            "The mean units are drawn from Student’s t instead of a Bernoulli",
            "The visible units follow Student’s t given all the hidden units",
            "The filters are given a prior shaped like Student’s t in training",
        ],
        r"Integrating out one unit leaves $(1 + \half(\v{r}^\top\v{x})^2)^{-\gamma}$, and the model is a product of such factors. Given the hidden units, $\v{x}$ is still Gaussian.",
    ),
    choice(
        ("mpot-versus-mcrbm", Topic::Mpot),
        "What can an mPoT’s covariance unit do that an mcRBM’s cannot?",
        [
            "Add any positive amount of precision along its filter",
            "Take precision away along its filter",
            r"Make the conditional of $\v{x}$ diagonal",
            "Turn its filter to face the input",
        ],
        r"Both add $g\,\v{r}\v{r}^\top$ to the precision. A binary $g$ offers two widths along the filter, and a Gamma $g$ offers every width below that of the base Gaussian.",
    ),
    choice(
        ("mpot-response", Topic::Mpot),
        r"As the response $\v{r}^\top\v{x}$ grows, what does the expected value of an mPoT’s covariance unit do?",
        [
            "It falls like one over the response squared",
            "It falls exponentially in the response squared",
            "It grows in proportion to the response",
            r"It stays at the shape $\gamma$",
        ],
        r"The mean is $\gamma / (1 + \half(\v{r}^\top\v{x})^2)$. The constraint loosens gradually, where an mcRBM’s unit snaps off.",
    ),
    choice(
        ("ssrbm-roles", Topic::Ssrbm),
        "In a spike and slab RBM, what do a spike and its slab decide?",
        [
            "The spike whether a component appears, the slab how strongly",
            "The slab whether a component appears, the spike how strongly",
            "The spike a component’s direction, the slab its sign",
            "The spike the mean of the input, the slab its precision",
        ],
        r"Column $\v{w}_i$ enters the mean of $\v{x}$ multiplied by $h_i s_i$: a binary gate times a real amount.",
    ),
    choice(
        ("ssrbm-spike-on", Topic::Ssrbm),
        r"With no penalty, a spike switches on and its slab is integrated out. What happens to the covariance of $\v{x}$?",
        [
            "It grows along that spike’s column",
            "It shrinks along that spike’s column",
            "It grows equally in all directions",
            "It stays as it was",
        ],
        r"The spike takes $\v{w}\v{w}^\top / \alpha$ away from the precision (20.53): the slab’s own variance is passed on to $\v{x}$. An mcRBM’s unit does the opposite.",
    ),
    choice(
        ("ssrbm-invalid", Topic::Ssrbm),
        "One spike state out of a million has a precision with a negative eigenvalue. What follows?",
        [
            "The normaliser is infinite, so there is no density",
            "That state gets probability zero, and the rest are fine",
            "The density is wrong by about one part in a million",
            "The density exists, but Gibbs sampling is biased",
        ],
        "Along that eigenvector $e^{-E}$ grows without bound, so that state’s integral is infinite, and so is the sum $Z$. A chain may look healthy until it finds the state.",
    ),
    choice(
        ("ssrbm-determinant", Topic::Ssrbm),
        "A spike state’s precision has a positive determinant. Is it positive definite?",
        [
            "Not always: two eigenvalues may be negative",
            "Always: the determinant is the product of the eigenvalues",
            "Only if the slab mean is zero",
            "Only if the penalty is zero",
        ],
        "The determinant is the product of the eigenvalues, and two negative ones multiply to a positive number. It is the least eigenvalue that must be positive.",
    ),
    choice(
        ("sampling-why-hmc", Topic::Sampling),
        "Why were the mcRBM and mPoT first trained with Hamiltonian Monte Carlo instead of Gibbs sampling?",
        [
            r"Drawing $\v{x}$ given the hidden units means factorising a new dense matrix",
            r"The conditional of $\v{x}$ given the hidden units has no closed form",
            "Gibbs sampling leaves the wrong distribution unchanged in these models",
            r"The hidden units cannot be drawn in parallel given $\v{x}$",
        ],
        "The conditional is an exact Gaussian, but its precision changes with the hidden state, and factorising it costs about $D^3$. HMC needs only gradients of the free energy.",
    ),
    choice(
        ("sampling-reject", Topic::Sampling),
        "HMC rejects a proposal. What is the chain’s next sample?",
        [
            "The point where it already stood, counted again",
            "The last point of the path that was still acceptable",
            "There is none until a proposal is accepted",
            "A fresh draw from the base Gaussian",
        ],
        "Repeating the old point is what corrects the leapfrog’s error. Dropping the repeats would bias the samples. Exact Gibbs has no such error, so it never rejects.",
    ),
    choice(
        ("sampling-diagonal", Topic::Sampling),
        "How does a spike and slab RBM model covariance and still sample without a dense inverse?",
        [
            r"Given spikes and slabs together, the precision of $\v{x}$ is diagonal",
            r"Given the spikes alone, the precision of $\v{x}$ is diagonal",
            "It stores the inverse for each of the spike states",
            "It keeps its columns at right angles to each other",
        ],
        r"The covariance appears only when the slabs are integrated out. Gibbs sampling keeps them in, and so draws each entry of $\v{x}$ on its own.",
    ),
    choice(
        ("sampling-held-out", Topic::Sampling),
        "On the same held-out points, model A scores $-2.1$ nats and model B $-2.8$. What does that say?",
        [
            "A gives a typical point about twice the density that B does",
            "B gives a typical point about twice the density that A does",
            "A gives a typical point about a third more density than B does",
            "Nothing, because a log density cannot be negative",
        ],
        r"Nats are natural logarithms of density, so higher is better, and a gap of $0.7$ is a factor of $e^{0.7} \approx 2$.",
    ),
];

const fn choice(
    (name, topic): (&'static str, Topic),
    prompt: &'static str,
    options: [&'static str; 4],
    explanation: &'static str,
) -> Question {
    Question { name, topic, body: Body::Choice { prompt, options, explanation } }
}
