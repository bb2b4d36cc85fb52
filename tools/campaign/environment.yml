# Converters and runtimes, for measurements and the wheel's tests. PyTorch comes from conda-forge, since PyPI's brings CUDA.
name: graphstep-converters
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pytorch-cpu>=2.9
  - torchvision
  - pip:
      - onnx>=1.19
      - onnxruntime>=1.23
      - onnxscript
      - onnxslim
      - openvino>=2026
      - nncf>=3
      - timm>=1
      - transformers==4.57.*
      - optimum-onnx==0.1.*
      - optimum-intel==1.27.*
      - scikit-image
      - scikit-learn
