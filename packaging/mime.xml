<?xml version="1.0" encoding="UTF-8"?>
<!-- OpenVINO, Hidet and traces use .xml and .json, which graphstep must not take from other programs. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <icon name="graphstep"/>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="text/x-onnx">
    <comment>ONNX model as text</comment>
    <sub-class-of type="text/plain"/>
    <icon name="graphstep"/>
    <glob pattern="*.onnxtxt"/>
    <glob pattern="*.onnxtext"/>
  </mime-type>
  <mime-type type="application/x-pytorch-program">
    <comment>PyTorch exported program</comment>
    <sub-class-of type="application/zip"/>
    <icon name="graphstep"/>
    <glob pattern="*.pt2"/>
  </mime-type>
  <mime-type type="application/x-tosa">
    <comment>TOSA graph</comment>
    <icon name="graphstep"/>
    <glob pattern="*.tosa"/>
    <magic><match type="string" offset="4" value="TOSA"/></magic>
  </mime-type>
  <mime-type type="application/x-tflite">
    <comment>TFLite model</comment>
    <icon name="graphstep"/>
    <glob pattern="*.tflite"/>
    <magic><match type="string" offset="4" value="TFL3"/></magic>
  </mime-type>
</mime-info>
