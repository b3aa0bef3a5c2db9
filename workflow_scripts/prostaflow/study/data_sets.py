"""The public data sets: where each is, its terms, and what to cite."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataSet:
    layout: str
    terms: str
    citation: str
    address: str
    checksum: str | None = None
    """None where `address` is a page to download from by hand."""


_PROMISE12 = (
    "promise12",
    "for research, with a citation",
    "PROMISE12: Litjens et al., Med Image Anal 18(2), 2014, doi:10.1016/j.media.2013.12.002",
)
DATA_SETS = {
    "promise12": DataSet(
        *_PROMISE12,
        "https://zenodo.org/records/8026660/files/training_data.zip",
        "sha256:150287d0c74cd0105d8b70b43af4a7bf4f1fd3e1748829779177a0ccaf948f45",
    ),
    "promise12_test": DataSet(
        *_PROMISE12, "https://zenodo.org/records/8026660/files/test_data.zip", "md5:823ef560f4a54083348e58d67403e4bb"
    ),
    "decathlon": DataSet(
        "decathlon",
        "CC BY-SA 4.0",
        "Medical Segmentation Decathlon: Simpson et al., arXiv:1902.09063",
        "https://msd-for-monai.s3-us-west-2.amazonaws.com/Task05_Prostate.tar",
        "sha256:8cbbd7147691109b880ff8774eb6ab26704b1be0935482e7996a36a4ed31ec79",
    ),
    "prostate158": DataSet(
        "prostate158",
        "as stated at https://zenodo.org/records/6481141",
        "Prostate158: Zenodo record 6481141",
        "https://zenodo.org/records/6481141/files/prostate158_train.zip",
        "sha256:7a97b263be1bdbc79f6c8a3461e010b2cea9a266249af47671616dadff77da2e",
    ),
    "i2cvb": DataSet(
        "i2cvb", "as stated on its page", "I2CVB: Zenodo record 162231", "https://zenodo.org/records/162231"
    ),
    "nci-isbi": DataSet(
        "nci-isbi",
        "CC BY 3.0",
        "NCI-ISBI 2013: Bloch et al., 2015, doi:10.7937/K9/TCIA.2015.zF0vlOPv",
        "https://doi.org/10.7937/K9/TCIA.2015.zF0vlOPv",
    ),
}
